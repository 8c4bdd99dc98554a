# The ceiling gathers the ClusterRoles that are labelled for it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: free-max}
aggregationRule:
  clusterRoleSelectors: [{matchLabels: {example.com/free: "true"}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: workloads, labels: {example.com/free: "true"}}
rules:
- {apiGroups: [""], resources: [namespaces, pods, configmaps], verbs: ["*"]}
---
# Support staff see the Secrets of free tenants, and of no other.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: free-support, annotations: {tenantgate.io/scope: tier=free}}
rules:
- {apiGroups: [""], resources: [secrets], verbs: [get, list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: free-support}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: free-support}
subjects: [{kind: Group, name: support}]
---
# Tenants may write widgets. Only a CRD's name, scope and annotation are read.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.example.com, annotations: {multi-tenancy.k8s.io/published: "true"}}
spec: {scope: Namespaced}
