apiVersion: tenantgate.io/v1alpha1
kind: Tenant
metadata: {name: acme}
spec:
  owners: [{kind: User, name: alice}]
