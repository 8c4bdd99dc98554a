# acme and globex each have an owner called alice. paused is suspended.
apiVersion: tenantgate.io/v1alpha1
kind: IdentityProvider
metadata: {name: keystone}
spec: {keystone: {url: "https://keystone.example.com"}}
---
apiVersion: tenantgate.io/v1alpha1
kind: Tenant
metadata: {name: acme}
spec:
  identities: [{provider: keystone, value: d-acme}, {provider: corp, value: acme-inc}]
  owners: [{kind: User, name: alice}]
---
apiVersion: tenantgate.io/v1alpha1
kind: Tenant
metadata: {name: acme-labs}
spec:
  allow: {endpoints: true}
  podSecurity: restricted
  owners: [{kind: User, name: lena}, {kind: Group, name: sre, tenant: globex}]
---
apiVersion: tenantgate.io/v1alpha1
kind: Tenant
metadata: {name: globex}
spec:
  identities: [{provider: keystone, value: d-globex}]
  owners: [{kind: User, name: alice}]
---
apiVersion: tenantgate.io/v1alpha1
kind: Tenant
metadata: {name: paused}
spec:
  suspended: true
  owners: [{kind: User, name: pat}, {kind: Group, name: sre, tenant: globex}]
---
apiVersion: v1
kind: List
items:
- {apiVersion: v1, kind: Namespace, metadata: {name: default}}
- {apiVersion: v1, kind: Namespace, metadata: {name: kube-system}}
- {apiVersion: v1, kind: Namespace, metadata: {name: monitoring}}
- {apiVersion: v1, kind: Namespace, metadata: {name: tenantgate-system}}
- {apiVersion: v1, kind: Namespace, metadata: {name: left-over, labels: {tenantgate.io/tenant: gone}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: tenant-acme, labels: {tenantgate.io/tenant: acme}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: tenant-globex, labels: {tenantgate.io/tenant: globex}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: acme-labs-x, labels: {tenantgate.io/tenant: acme-labs}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: paused-web, labels: {tenantgate.io/tenant: paused}}}
- apiVersion: v1
  kind: Namespace
  metadata: {name: acme-web, labels: {tenantgate.io/tenant: acme}, annotations: {tenantgate.io/keystone-project: p-web}}
- apiVersion: v1
  kind: Namespace
  metadata: {name: acme-data, labels: {tenantgate.io/tenant: acme}, annotations: {tenantgate.io/owners: '[{"kind":"User","name":"dora"}]'}}
# globex's namespace names acme's project.
- apiVersion: v1
  kind: Namespace
  metadata: {name: globex-web, labels: {tenantgate.io/tenant: globex}, annotations: {tenantgate.io/keystone-project: p-web}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: cluster-admin}
rules: [{apiGroups: ["*"], resources: ["*"], verbs: ["*"]}, {nonResourceURLs: ["*"], verbs: ["*"]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: view}
rules: [{apiGroups: [""], resources: [pods, configmaps], verbs: [get, list, watch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: edit}
rules: [{apiGroups: [""], resources: [pods, configmaps, secrets], verbs: ["*"]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: operators}
roleRef: {kind: ClusterRole, name: cluster-admin}
subjects: [{kind: User, name: ops}]
