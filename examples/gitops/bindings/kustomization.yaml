# Who works in each team, in every cluster. Apply this after the cluster's overlay: Flux would not create a Tenant that
# comes together with objects in its namespaces.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- checkout.yaml
