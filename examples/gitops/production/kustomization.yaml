# In production, the same class is larger and stricter. The Tenants stay as they are.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../base
patches:
- patch: |
    apiVersion: tenantgate.io/v1alpha1
    kind: TenantClass
    metadata: {name: product-team}
    spec:
      quota: {pods: "500"}
      podSecurity: restricted
