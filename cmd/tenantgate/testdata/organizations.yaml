apiVersion: v1
kind: List
items:
- {apiVersion: tenantgate.io/v1alpha1, kind: Tenant, metadata: {name: rocket}, spec: {creator: {tenant: acme, name: ann}, owners: [{kind: User, name: ann}]}}
- {apiVersion: v1, kind: Namespace, metadata: {name: tenant-rocket, labels: {tenantgate.io/tenant: rocket}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: rocket-web, labels: {tenantgate.io/tenant: rocket}, annotations: {tenantgate.io/owners: '[{"kind":"User","name":"wes"}]'}}}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: ben, namespace: rocket-web}, roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: [{kind: User, name: ben}]}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: vic, namespace: tenant-rocket}, roleRef: {kind: ClusterRole, name: view}, subjects: [{kind: User, name: vic}]}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: Role, metadata: {name: t, namespace: tenant-rocket}, rules: [{apiGroups: [tenantgate.io], resources: [roletemplates], verbs: [create]}]}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: t, namespace: tenant-rocket}, roleRef: {kind: Role, name: t}, subjects: [{kind: User, name: vic}]}
- {apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: max, namespace: tenant-rocket}, roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: [{kind: User, name: max}]}
- {apiVersion: tenantgate.io/v1alpha1, kind: Tenant, metadata: {name: side}, spec: {creator: {tenant: paused, name: pat}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: side-x, labels: {tenantgate.io/tenant: side}}}
- {apiVersion: tenantgate.io/v1alpha1, kind: AccessPolicy, metadata: {name: old, namespace: tenant-acme}, spec: {rules: [{tenant: former, user: "*", namespace: "*", resource: secrets}]}}
---
apiVersion: tenantgate.io/v1alpha1
kind: Scenario
policy: [../../../internal/testworld/world.yaml]
selfService: 1
cases:
- {name: a binding names the creator's people, as: &ben {user: ben, tenant: acme}, access: get secrets, namespace: rocket-web, expect: allow}
- {name: so does one in the home, as: &vic {user: vic, tenant: acme}, access: get pods, namespace: rocket-web, expect: allow}
- {name: and a project's owners, as: &wes {user: wes, tenant: acme}, access: get secrets, namespace: rocket-web, expect: allow}
- {name: not another tenant's, as: {user: ben, tenant: globex}, access: get secrets, namespace: rocket-web, expect: deny}
- {name: nor the creator's tenant's owner, as: {user: alice, tenant: acme}, access: get pods, namespace: rocket-web, expect: deny}
- {name: no credential leads to it, as: {user: ben, tenant: rocket}, access: get pods, namespace: rocket-web, expect: deny, message: does not exist}

- {name: it is suspended with its creator's, as: {user: "system:serviceaccount:side-x:ci"}, access: get pods, namespace: side-x, expect: deny, message: suspended because}
- {name: a tenant-wide grant creates projects, as: &max {user: max, tenant: acme}, create: {apiVersion: v1, kind: Namespace, metadata: {name: rocket-x}}, expect: allow}
- {name: but none without an owner, as: *max, create: {apiVersion: v1, kind: Namespace, metadata: {name: rocket-x, annotations: {tenantgate.io/owners: "[]"}}}, expect: deny, message: no owner}

- {name: a new one, as: *ben, create: &new {apiVersion: tenantgate.io/v1alpha1, kind: Tenant, metadata: {name: new}}, expect: allow}
- {name: over the limit, as: &ann {user: ann, tenant: acme}, create: *new, expect: deny, message: the limit}
- {name: by a service account, as: {user: "system:serviceaccount:acme-web:ci"}, create: *new, expect: deny, message: only a person}
- {name: for somebody else, as: *ben, create: {<<: *new, spec: {owners: [{kind: User, name: ann}]}}, expect: deny, message: among the owners}
- {name: with an identity, as: *ben, create: {<<: *new, spec: {identities: [{provider: corp, value: x}]}}, expect: deny, message: only a name}
- {name: with a label, as: *ben, create: {<<: *new, metadata: {name: new, labels: {tier: gold}}}, expect: deny, message: only a name}
- {name: as another creator, as: *ben, create: {<<: *new, spec: {creator: {tenant: globex, name: ben}}}, expect: deny, message: only a name}
- {name: under a prefix, as: *ben, create: {<<: *new, metadata: {name: globex-x}}, expect: deny, message: not available}
- {name: the system, as: *ben, create: {<<: *new, metadata: {name: system}}, expect: deny}
- {name: a name that is still granted to, as: *ben, create: &former {<<: *new, metadata: {name: former}}, expect: deny, message: not available}
- {name: which an operator must confirm, as: &ops {user: ops, tenant: system}, create: *former, expect: deny, message: 'AccessPolicy "tenant-acme/old" already names'}
- {name: and can, as: *ops, create: {<<: *new, metadata: {name: former, annotations: {tenantgate.io/confirm: former}}}, expect: allow}
- {name: deleting with projects, as: *ann, delete: &rocket {apiVersion: tenantgate.io/v1alpha1, kind: Tenant, metadata: {name: rocket}, spec: {creator: {tenant: acme, name: ann}, owners: [{kind: User, name: ann}]}}, expect: deny, message: still has projects}
- {name: deleting the operator's, as: {user: alice, tenant: acme}, access: delete tenants acme, expect: deny}

- {name: the last owner, as: *ann, old: *rocket, update: &orphan {<<: *rocket, spec: {creator: {tenant: acme, name: ann}}}, expect: deny, message: no owner}
- {name: for one who may not exist, as: *ann, old: *rocket, update: {<<: *rocket, spec: {creator: {tenant: acme, name: ann}, owners: [{kind: User, name: b, tenant: acmee}]}}, expect: deny, message: no owner}
- {name: even for an operator, as: *ops, old: *rocket, update: *orphan, expect: deny, message: last owner}
- name: a project's last owner
  as: *wes
  old: &web {apiVersion: v1, kind: Namespace, metadata: {name: rocket-web, labels: {tenantgate.io/tenant: rocket}, annotations: {tenantgate.io/owners: '[{"kind":"User","name":"wes"}]'}}}
  update: &unowned {<<: *web, metadata: {name: rocket-web, labels: {tenantgate.io/tenant: rocket}, annotations: {tenantgate.io/owners: "[]"}}}
  expect: deny
  message: no owner
- {name: the tenant's owner may, as: *ann, old: *web, update: *unowned, expect: allow}
- {name: who holds everything is no owner, as: *ben, old: *web, update: *unowned, expect: deny, message: only an owner}

- name: a template of what its author holds
  as: *vic
  create: &template {apiVersion: tenantgate.io/v1alpha1, kind: RoleTemplate, metadata: {name: t, namespace: tenant-rocket}, spec: {scopes: [Project], rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}}
  expect: allow
- {name: and of more, as: *vic, create: {<<: *template, spec: {scopes: [Organization], rules: [{apiGroups: [""], resources: [secrets], verbs: [get]}]}}, expect: deny, message: do not hold}
- {name: a managed object, as: *ann, delete: &managed {apiVersion: v1, kind: Secret, metadata: {name: s, namespace: rocket-web, labels: {tenantgate.io/managed: ""}}}, expect: deny, message: managed}
- {name: a quota that keeps policy out, as: *ann, namespace: rocket-web, create: {apiVersion: v1, kind: ResourceQuota, metadata: {name: q}, spec: {hard: {count/limitranges: 0}}}, expect: deny, message: policy out}
- {name: a forged one, as: *ann, create: *managed, expect: deny, message: managed}
- {name: an operator's, as: *ops, create: *managed, expect: allow}
