# Two tenants whose people sign in through Keystone and an OIDC issuer.
# Fill in the variables, create the Secret "providers" in tenantgate-system with
# the keys clouds.yaml, issuer-ca.crt and client-secret, and apply this with kubectl.
apiVersion: tenantgate.io/v1alpha1
kind: IdentityProvider
metadata: {name: keystone}
spec:
  keystone:
    url: "${KEYSTONE_URL}"
    credential: {secret: {name: providers, key: clouds.yaml}}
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
    console: {clientID: kubernetes, clientSecret: {secret: {name: providers, key: client-secret}}}
---
# The admins of a Keystone domain own its tenant without being listed.
apiVersion: tenantgate.io/v1alpha1
kind: Tenant
metadata: {name: acme}
spec:
  identities:
  - {provider: keystone, value: "${ACME_DOMAIN_ID}"}
  - {provider: corp, value: acme-inc}
  quota: {count/namespaces: "100", pods: "200", requests.cpu: "40", requests.memory: 64Gi}
---
apiVersion: tenantgate.io/v1alpha1
kind: Tenant
metadata: {name: globex}
spec:
  identities:
  - {provider: keystone, value: "${GLOBEX_DOMAIN_ID}"}
  - {provider: corp, value: globex-ltd}
  owners:
  - {kind: User, name: "corp:globex:gina"}
---
# The roles of a Keystone project hold in the namespaces that name it.
apiVersion: v1
kind: Namespace
metadata:
  name: acme-web
  labels: {tenantgate.io/tenant: acme}
  annotations: {tenantgate.io/keystone-project: "${ACME_WEB_PROJECT_ID}"}
---
apiVersion: v1
kind: Namespace
metadata:
  name: acme-data
  labels: {tenantgate.io/tenant: acme}
  annotations: {tenantgate.io/keystone-project: "${ACME_DATA_PROJECT_ID}"}
---
apiVersion: v1
kind: Namespace
metadata:
  name: globex-web
  labels: {tenantgate.io/tenant: globex}
  annotations: {tenantgate.io/keystone-project: "${GLOBEX_WEB_PROJECT_ID}"}
---
# An OIDC group and a certificate's user.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: developers, namespace: acme-web}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects:
- {kind: Group, name: "corp:acme:devs"}
- {kind: User, name: carl}
