# No NodePort or ExternalName Services.
apiVersion: tenantgate.io/v1alpha1
kind: RegoPolicy
metadata: {name: service-types, namespace: tenantgate-system}
spec:
  match:
    kinds: [{apiGroups: [""], kinds: [Service]}]
  parameters:
    types: [ClusterIP, LoadBalancer]
  modules:
  - |
    package service_types

    deny contains sprintf("a Service's type must be one of %v", [input.parameters.types]) if {
      not object.get(input.review.object, ["spec", "type"], "ClusterIP") in input.parameters.types
    }
