apiVersion: tenantgate.io/v1alpha1
kind: RegoPolicy
metadata: {name: open-doors, namespace: tenantgate-system}
spec:
  target: authorization
  modules:
  - |
    package p
    allow if "door" in input.review.groups
    deny contains sprintf("not %s", [input.targetTenant.name]) if input.review.resourceAttributes.name == "who"
    deny contains "big" if {
      startswith(input.review.resourceAttributes.name, "n-")
      to_number(input.review.resourceAttributes.name) > 5
    }
---
apiVersion: tenantgate.io/v1alpha1
kind: RegoPolicy
metadata: {name: on-trial, namespace: tenantgate-system}
spec:
  target: authorization
  enforcement: audit
  match: {resources: [services]}
  modules: ["package p\nallow := true\ndeny := true"]
---
apiVersion: tenantgate.io/v1alpha1
kind: RegoPolicy
metadata: {name: nothing, namespace: tenant-globex}
spec:
  target: authorization
  modules: ["package p\ndeny contains sprintf(\"closed to %v\", [input.callerTenant])"]
---
apiVersion: tenantgate.io/v1alpha1
kind: AccessPolicy
metadata: {name: guest, namespace: tenant-globex}
spec: {rules: [{tenant: guests, user: gus, namespace: globex-web, resource: pods}]}
---
{apiVersion: tenantgate.io/v1alpha1, kind: Tenant, metadata: {name: guests, labels: {secret: "yes"}}}
---
apiVersion: tenantgate.io/v1alpha1
kind: RegoPolicy
metadata: {name: no-objects, namespace: tenant-acme}
spec:
  match: {operations: ["*"]}
  modules: ["package p\ndeny contains sprintf(\"sees %v\", [{name | data.inventory.namespace[_].v1.ConfigMap[name]}])"]
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: ours, namespace: acme-web}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs, namespace: globex-web}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: ada, namespace: tenant-acme}
roleRef: {kind: ClusterRole, name: cluster-admin}
subjects: [{kind: User, name: ada}]
---
apiVersion: tenantgate.io/v1alpha1
kind: RegoPolicy
metadata: {name: public, namespace: tenantgate-system}
spec: {target: authorization, match: {resources: [secrets], name: "public-*"}, modules: ["package p\nallow := true"]}
---
apiVersion: tenantgate.io/v1alpha1
kind: Scenario
policy: [../../../internal/testworld/world.yaml]
inventoryKinds: [v1/ConfigMap]
cases:
- {name: an allow in the own space, as: &door {user: d, tenant: acme, groups: [door]}, access: get secrets, namespace: acme-web, expect: allow, message: open-doors}
- {name: not in another's, as: *door, access: get secrets, namespace: acme-labs-x, expect: deny, message: is not in tenant}
- {name: an allow by name, as: {user: bob, tenant: acme}, access: get secrets public-key, namespace: acme-web, expect: allow}
- {name: is not for a list, as: {user: bob, tenant: acme}, access: list secrets, namespace: acme-web, expect: deny}
- {name: not on the cluster, as: *door, access: list persistentvolumes, expect: deny}
- {name: not what is never for tenants, as: *door, access: create daemonsets, namespace: acme-web, expect: deny}
- {name: not for a delegated token, as: {user: d, tenant: acme, groups: [door], extra: {tenantgate.io/delegated: [x]}}, access: get secrets, namespace: acme-web, expect: deny}
- {name: the system's denies the system, as: &ops {user: ops, tenant: system}, access: get pods who, namespace: acme-web, expect: deny, message: not acme}
- {name: but not its mending, as: *ops, access: update regopolicies who, namespace: tenantgate-system, expect: allow}
- {name: a stranger learns no tenant, as: &alice {user: alice, tenant: acme}, access: get pods who, namespace: globex-web, expect: deny, message: '^namespace "globex-web" is not in'}
- {name: a built-in's error denies, as: *alice, access: get pods n-x, namespace: acme-web, expect: deny, message: it failed}
- {name: audit neither denies, as: *alice, access: get services, namespace: acme-web, expect: allow, message: not enforced.*on-trial}
- {name: nor allows, as: {user: bob, tenant: acme}, access: get services, namespace: acme-web, expect: deny, message: no grant}

- {name: a tenant denies its owner, as: &globex {user: alice, tenant: globex}, access: get pods, namespace: globex-web, expect: deny, message: closed}
- {name: who can still fix it, as: *globex, access: delete regopolicies nothing, namespace: tenant-globex, expect: allow}
- {name: it does not judge the system, as: *ops, access: get pods, namespace: globex-web, expect: allow}
- {name: it sees a guest without labels, as: {user: gus, tenant: guests}, access: get pods, namespace: globex-web, expect: deny, message: '"labels": {}, "name": "guests"'}

- {name: it sees only its own objects, as: *alice, create: &secret {apiVersion: v1, kind: Secret, metadata: {name: s, namespace: acme-web}}, expect: deny, message: 'sees {"ours"}'}
- {name: it judges what the system creates there, as: *ops, create: *secret, expect: deny, message: sees}
- {name: but not what it deletes, as: *ops, delete: *secret, expect: allow}
- {name: nor namespaces unless it names them, as: *alice, delete: {apiVersion: v1, kind: Namespace, metadata: {name: acme-web, labels: {tenantgate.io/tenant: acme}}}, expect: allow}
- {name: an owner deletes it, as: *alice, delete: &mine {apiVersion: tenantgate.io/v1alpha1, kind: RegoPolicy, metadata: {name: no-objects, namespace: tenant-acme}}, expect: allow}
- {name: an admin does not, as: {user: ada, tenant: acme}, delete: *mine, expect: deny, message: only an owner}
- name: a policy that does not compile
  as: *alice
  create: {apiVersion: tenantgate.io/v1alpha1, kind: RegoPolicy, metadata: &new {name: x, namespace: tenant-acme}, spec: {modules: ["package p\ndeny if  http.send({})"]}}
  expect: deny
  message: 'line 2, column 10: undefined function http.send'
- name: a tenant's allow
  as: *alice
  create: {apiVersion: tenantgate.io/v1alpha1, kind: RegoPolicy, metadata: *new, spec: {target: authorization, modules: ["package p\nallow := true"]}}
  expect: deny
  message: only the system's
- name: a misspelt match
  as: *alice
  create: {apiVersion: tenantgate.io/v1alpha1, kind: RegoPolicy, metadata: *new, spec: {match: {namespace: [a]}, modules: ["package p\ndeny := true"]}}
  expect: deny
  message: 'match.namespace: unknown field'
