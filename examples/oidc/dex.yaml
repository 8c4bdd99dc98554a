# Dex with one connector for each tenant. Ask for the scopes "email", "groups"
# and "federated:id".
apiVersion: tenantgate.io/v1alpha1
kind: IdentityProvider
metadata: {name: dex}
spec:
  oidc:
    issuerURL: https://dex.example.com
    audiences: [kubernetes]
    usernameClaim: email
    groupsClaim: groups
    tenantClaim: federated_claims.connector_id
---
apiVersion: tenantgate.io/v1alpha1
kind: Tenant
metadata: {name: acme}
spec:
  identities:
  - {provider: dex, value: acme-ldap}
