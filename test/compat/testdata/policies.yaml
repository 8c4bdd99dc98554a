# What is stored with the baseline once the tenants have their namespaces.
apiVersion: tenantgate.io/v1alpha1
kind: AccessPolicy
metadata: {name: settings, namespace: tenant-acme}
spec:
  rules:
  - {tenant: globex, user: "*", namespace: acme-web, resource: configmaps, readonly: true}
---
apiVersion: tenantgate.io/v1alpha1
kind: RegoPolicy
metadata: {name: names, namespace: tenant-acme}
spec:
  match:
    kinds: [{apiGroups: [""], kinds: [ConfigMap]}]
  parameters: {name: by-tenant}
  modules:
  - |
    package names

    deny contains "the tenant forbids this name" if input.review.object.metadata.name == input.parameters.name
---
apiVersion: tenantgate.io/v1alpha1
kind: RegoPolicy
metadata: {name: names, namespace: tenantgate-system}
spec:
  match:
    kinds: [{apiGroups: [""], kinds: [ConfigMap]}]
  modules:
  - |
    package names

    deny contains "the operator forbids this name" if input.review.object.metadata.name == "by-operator"
---
apiVersion: tenantgate.io/v1alpha1
kind: RoleTemplate
metadata: {name: reader, namespace: tenant-acme}
spec:
  scopes: [Project]
  bindTo: [Everyone]
  rules: [{verbs: [get, list], apiGroups: [""], resources: [pods]}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: published
  namespace: tenantgate-system
  annotations: {multi-tenancy.k8s.io/published: "true"}
data: {value: first}
