apiVersion: tenantgate.io/v1alpha1
kind: TenantClass
metadata: {name: product-team}
spec:
  quota: {count/namespaces: "10", pods: "50"}
  podSecurity: baseline
