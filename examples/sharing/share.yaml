# acme lets everybody in globex read the ConfigMaps of one namespace, for a time.
apiVersion: tenantgate.io/v1alpha1
kind: AccessPolicy
metadata: {name: settings, namespace: tenant-acme}
spec:
  expires: "2099-12-31T00:00:00Z"
  rules:
  - {tenant: globex, user: "*", namespace: acme-web, resource: configmaps, readonly: true}
