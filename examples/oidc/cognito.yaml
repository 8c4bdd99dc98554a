# An Amazon Cognito user pool. Take custom:tenant out of the attributes that the
# app client may write, or users can choose their own tenant.
apiVersion: tenantgate.io/v1alpha1
kind: IdentityProvider
metadata: {name: cognito}
spec:
  oidc:
    issuerURL: https://cognito-idp.eu-west-1.amazonaws.com/eu-west-1_Example
    audiences: [exampleappclientid]
    usernameClaim: "cognito:username"
    groupsClaim: "cognito:groups"
    tenantClaim: "custom:tenant"
    requiredClaims: {token_use: id}
---
apiVersion: tenantgate.io/v1alpha1
kind: Tenant
metadata: {name: acme}
spec:
  identities:
  - {provider: cognito, value: acme-inc}
