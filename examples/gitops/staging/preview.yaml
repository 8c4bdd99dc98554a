apiVersion: v1
kind: Namespace
metadata:
  name: checkout-preview
  labels: {tenantgate.io/tenant: checkout}
