# Everybody signs in to this tenant, and works in the teams.
apiVersion: tenantgate.io/v1alpha1
kind: Tenant
metadata: {name: company}
spec:
  class: product-team
  identities:
  - {provider: corp, value: example-company}
