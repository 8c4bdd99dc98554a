# Keycloak with organizations. Ask for the scope "organization", and turn on
# "Add to ID token" for the realm roles mapper. A member of several
# organizations must pick one, with the scope "organization:<alias>".
apiVersion: tenantgate.io/v1alpha1
kind: IdentityProvider
metadata: {name: keycloak}
spec:
  oidc:
    issuerURL: https://keycloak.example.com/realms/customers
    audiences: [kubernetes]
    usernameClaim: preferred_username
    groupsClaim: realm_access.roles
    tenantClaim: organization
---
apiVersion: tenantgate.io/v1alpha1
kind: Tenant
metadata: {name: acme}
spec:
  identities:
  - {provider: keycloak, value: acme-inc}
