# Workloads should name their team. This one only warns.
apiVersion: tenantgate.io/v1alpha1
kind: RegoPolicy
metadata: {name: required-labels, namespace: tenantgate-system}
spec:
  enforcement: warn
  match:
    kinds: [{apiGroups: [apps], kinds: [Deployment, StatefulSet]}]
  parameters:
    labels: [team]
  modules:
  - |
    package required_labels

    deny contains sprintf("add the label %q", [label]) if {
      some label in input.parameters.labels
      not input.review.object.metadata.labels[label]
    }
