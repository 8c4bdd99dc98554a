# What the operator stores with the baseline. Use only fields that the baseline has.
apiVersion: tenantgate.io/v1alpha1
kind: IdentityProvider
metadata: {name: passwords}
spec:
  passwordFile: {secret: {name: providers, key: passwords.csv}}
---
apiVersion: tenantgate.io/v1alpha1
kind: IdentityProvider
metadata: {name: corp}
spec:
  oidc:
    issuerURL: "${ISSUER_URL}"
    audiences: [kubernetes]
    ca: {secret: {name: providers, key: issuer-ca.crt}}
    usernameClaim: preferred_username
    groupsClaim: groups
    tenantClaim: org
---
apiVersion: tenantgate.io/v1alpha1
kind: Tenant
metadata: {name: acme}
spec:
  owners: [{kind: Group, name: owners}]
  identities: [{provider: corp, value: acme-inc}]
  quota: {pods: "3"}
  networkIsolation: {systemNamespaces: [ingress]}
---
apiVersion: tenantgate.io/v1alpha1
kind: Tenant
metadata: {name: globex}
spec:
  owners: [{kind: Group, name: owners}]
  quota: {pods: "20"}
