apiVersion: v1
kind: Namespace
metadata: {name: harbor-shop, labels: {tenantgate.io/tenant: harbor}}
---
apiVersion: v1
kind: Namespace
metadata: {name: harbor-search, labels: {tenantgate.io/tenant: harbor}}
---
apiVersion: v1
kind: Namespace
metadata: {name: harbor-billing, labels: {tenantgate.io/tenant: harbor}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: crew, namespace: harbor-shop}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}
subjects: [{kind: Group, name: crew}]
---
apiVersion: tenantgate.io/v1alpha1
kind: AccessPolicy
metadata: {name: search-for-meadow, namespace: tenant-harbor}
spec:
  rules: [{tenant: meadow, user: "*", namespace: harbor-search, clusterRole: view}]
---
apiVersion: tenantgate.io/v1alpha1
kind: RoleTemplate
metadata: {name: event-reader, namespace: tenant-harbor}
spec:
  rules: [{apiGroups: [""], resources: [events], verbs: [get, list]}]
  scopes: [Project]
  bindTo: [Everyone]
---
apiVersion: tenantgate.io/v1alpha1
kind: RegoPolicy
metadata: {name: pinned-images, namespace: tenant-harbor}
spec:
  enforcement: audit
  match: {kinds: [{apiGroups: [apps], kinds: [Deployment]}]}
  modules:
  - |
    package pinned
    violation contains {"msg": "pin the image to a version"} if {
      endswith(input.review.object.spec.template.spec.containers[_].image, ":latest")
    }
