# What every cluster has. docs/how-to/use-gitops.md explains this repository.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- class.yaml
- company.yaml
- checkout.yaml
labels:
- pairs: {app.kubernetes.io/part-of: tenants}
