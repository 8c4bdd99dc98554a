apiVersion: v1
kind: List
items:
- {apiVersion: tenantgate.io/v1alpha1, kind: Tenant, metadata: {name: acme}, spec: {owners: [{kind: User, name: alice}]}}
- {apiVersion: tenantgate.io/v1alpha1, kind: Tenant, metadata: {name: globex, labels: {tier: gold}}, spec: {owners: [{kind: User, name: gina}]}}
- {apiVersion: v1, kind: Namespace, metadata: {name: acme-web, labels: {tenantgate.io/tenant: acme, stage: production}}}
- {apiVersion: v1, kind: Namespace, metadata: {name: globex-web, labels: {tenantgate.io/tenant: globex}}}
---
apiVersion: tenantgate.io/v1alpha1
kind: Scenario
policy: [..]
cases:
- name: an image from our registry
  as: &alice {user: alice, tenant: acme}
  create: {apiVersion: v1, kind: Pod, metadata: &web {name: web, namespace: acme-web}, spec: {containers: [{name: c, image: registry.example.com/web}]}}
  expect: allow
- name: an init container from a look-alike
  as: *alice
  create: {apiVersion: v1, kind: Pod, metadata: *web, spec: {initContainers: [{name: c, image: registry.example.com.test/web}]}}
  expect: deny
  message: must come from registry.example.com/

- name: a host of the tenant's
  as: *alice
  create: {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: *web, spec: {rules: [{host: www.acme.apps.example.com}]}}
  expect: allow
- name: a host of another tenant's
  as: *alice
  create: {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: *web, spec: {rules: [{host: www.globex.apps.example.com}]}}
  expect: deny
  message: must end in .acme.apps.example.com
- name: every host
  as: *alice
  create: {apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: *web, spec: {rules: [{}]}}
  expect: deny
  message: host ""

- name: fast storage
  as: *alice
  create: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: *web, spec: {storageClassName: fast}}
  expect: deny
  message: storage class "fast"
- name: fast storage for a gold tenant
  as: {user: gina, tenant: globex}
  create: {apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: web, namespace: globex-web}, spec: {storageClassName: fast}}
  expect: allow

- name: a plain Service
  as: *alice
  create: {apiVersion: v1, kind: Service, metadata: *web}
  expect: allow
- name: a node port
  as: *alice
  old: {apiVersion: v1, kind: Service, metadata: *web}
  update: {apiVersion: v1, kind: Service, metadata: *web, spec: {type: NodePort}}
  expect: deny
  message: type must be one of

- name: a Deployment with no team
  as: *alice
  now: 2030-12-19T23:59:59Z
  create: {apiVersion: apps/v1, kind: Deployment, metadata: *web}
  expect: allow
  warning: add the label "team"

- name: a change in the freeze
  as: *alice
  now: &frozen 2030-12-24T12:00:00Z
  access: patch deployments web
  namespace: acme-web
  expect: deny
  message: frozen until 2031-01-06
- name: the people on call
  as: {user: alice, tenant: acme, groups: [oncall]}
  now: *frozen
  access: patch deployments web
  namespace: acme-web
  expect: allow
- name: leaving production to get around it
  as: *alice
  old: {apiVersion: v1, kind: Namespace, metadata: {name: acme-web, labels: {tenantgate.io/tenant: acme, stage: production}}}
  update: {apiVersion: v1, kind: Namespace, metadata: {name: acme-web, labels: {tenantgate.io/tenant: acme, stage: test}}}
  expect: deny
  message: by which its policy picks namespaces
