# Google Workspace. A personal account has no hd claim, and is refused. The
# tokens have no groups.
apiVersion: tenantgate.io/v1alpha1
kind: IdentityProvider
metadata: {name: google}
spec:
  oidc:
    issuerURL: https://accounts.google.com
    audiences: [1234567890-example.apps.googleusercontent.com]
    usernameClaim: email
    tenantClaim: hd
---
apiVersion: tenantgate.io/v1alpha1
kind: Tenant
metadata: {name: acme}
spec:
  identities:
  - {provider: google, value: acme.example.com}
