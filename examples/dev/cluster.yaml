# What tenantgate would read from a cluster, if there were one.
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Namespace, metadata: {name: default}}
- {apiVersion: v1, kind: Namespace, metadata: {name: kube-system}}
- {apiVersion: v1, kind: Namespace, metadata: {name: tenant-acme, labels: {tenantgate.io/tenant: acme}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: acme-web, labels: {tenantgate.io/tenant: acme}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: tenant-globex, labels: {tenantgate.io/tenant: globex}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: globex-web, labels: {tenantgate.io/tenant: globex}}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: pod-reader}
rules:
- {apiGroups: [""], resources: [pods, pods/log], verbs: [get, list, watch]}
---
# A binding in a tenant's home holds in all of that tenant's namespaces.
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: oncall, namespace: tenant-acme}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pod-reader}
subjects:
- {kind: Group, name: oncall}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: operators}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: pod-reader}
subjects:
- {kind: Group, name: operators}
