# In staging, the team has one more namespace.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ../base
- preview.yaml
labels:
- pairs: {app.kubernetes.io/part-of: tenants}
