# One team: its Tenant and its namespaces. tenantgate creates its home.
apiVersion: tenantgate.io/v1alpha1
kind: Tenant
metadata: {name: checkout}
spec:
  class: product-team
  membersFrom: company
  owners:
  - {kind: Group, name: "corp:company:checkout-leads"}
---
apiVersion: v1
kind: Namespace
metadata:
  name: checkout-web
  labels: {tenantgate.io/tenant: checkout}
