# Microsoft Entra ID. Each directory is an issuer of its own, so write one
# provider for each. Users are known by oid, since their addresses can change.
# Send only the groups assigned to the application: too many are left out.
apiVersion: tenantgate.io/v1alpha1
kind: IdentityProvider
metadata: {name: entra}
spec:
  oidc:
    issuerURL: https://login.microsoftonline.com/11111111-2222-3333-4444-555555555555/v2.0
    audiences: [aaaaaaaa-bbbb-cccc-dddd-eeeeeeeeeeee]
    usernameClaim: oid
    groupsClaim: groups
    tenantClaim: tid
---
apiVersion: tenantgate.io/v1alpha1
kind: Tenant
metadata: {name: acme}
spec:
  identities:
  - {provider: entra, value: 11111111-2222-3333-4444-555555555555}
