# Two tenants, each owned by a user of its own who is called alice.
apiVersion: tenantgate.io/v1alpha1
kind: IdentityProvider
metadata: {name: local}
spec:
  tokenFile: {file: tokens.csv}
---
apiVersion: tenantgate.io/v1alpha1
kind: Tenant
metadata: {name: acme}
spec:
  owners:
  - {kind: User, name: alice}
---
apiVersion: tenantgate.io/v1alpha1
kind: Tenant
metadata: {name: globex}
spec:
  owners:
  - {kind: User, name: alice}
