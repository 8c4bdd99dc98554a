apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: say}
spec:
  crd:
    spec:
      names: {kind: Say}
      validation:
        openAPIV3Schema:
          type: object
          properties:
            words: {type: array, default: [{}], items: {type: object, properties: {text: {type: string, default: hello}}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    rego: |
      package say
      import data.lib.loud
      deny = "a helper"
      violation[{"msg": loud.it(input.parameters.words[_].text)}] { true }
    libs:
    - |
      package lib.loud
      it(text) = upper(text)
---
apiVersion: templates.gatekeeper.sh/v1
kind: ConstraintTemplate
metadata: {name: keep}
spec:
  crd: {spec: {names: {kind: Keep}}}
  targets:
  - target: admission.k8s.gatekeeper.sh
    code:
    - {engine: K8sNativeValidation, source: {validations: [{expression: "true"}]}}
    - engine: Rego
      source:
        version: v1
        rego: |
          package keep
          violation contains {"msg": sprintf("keep %s in %s", [input.review.object.metadata.name, input.review.namespaceObject.metadata.name])} if {
            input.review.operation == "DELETE"
          }
---
apiVersion: v1
kind: List
items:
- {apiVersion: constraints.gatekeeper.sh/v1beta1, kind: Say, metadata: {name: plain}, spec: {match: {name: "plain-*", kinds: [{apiGroups: [""], kinds: [Secret]}], excludedNamespaces: ["*-data"]}}}
- {apiVersion: constraints.gatekeeper.sh/v1beta1, kind: Say, metadata: {name: warn}, spec: {enforcementAction: warn, match: {labelSelector: {matchLabels: {say: warn}}}, parameters: {words: [{text: psst}]}}}
- {apiVersion: constraints.gatekeeper.sh/v1beta1, kind: Say, metadata: {name: dry}, spec: {enforcementAction: dryrun, match: {name: dry, scope: Namespaced, namespaces: ["acme-*"], source: All}}}
- {apiVersion: constraints.gatekeeper.sh/v1beta1, kind: Say, metadata: {name: cluster}, spec: {match: {scope: Cluster, namespaceSelector: {matchLabels: {say: it}}, kinds: [{kinds: [Namespace]}]}}}
- apiVersion: constraints.gatekeeper.sh/v1beta1
  kind: Say
  metadata: {name: scoped}
  spec:
    match: {name: scoped}
    enforcementAction: scoped
    scopedEnforcementActions:
    - {action: warn, enforcementPoints: [{name: validation.gatekeeper.sh}]}
    - {action: deny, enforcementPoints: [{name: audit.gatekeeper.sh}]}
- {apiVersion: constraints.gatekeeper.sh/v1beta1, kind: Keep, metadata: {name: kept}, spec: {match: {name: kept}}}
---
apiVersion: tenantgate.io/v1alpha1
kind: Scenario
policy: [../../../internal/testworld/world.yaml]
cases:
- {name: defaults and libs, as: &alice {user: alice, tenant: acme}, namespace: acme-web, create: &plain {apiVersion: v1, kind: Secret, metadata: {name: plain-a}}, expect: deny, message: 'say.plain": HELLO$'}
- {name: generateName, as: *alice, namespace: acme-web, create: {apiVersion: v1, kind: Secret, metadata: {generateName: plain-}}, expect: deny, message: HELLO}
- {name: another kind, as: *alice, namespace: acme-web, create: {apiVersion: v1, kind: ConfigMap, metadata: {name: plain-a}}, expect: allow}
- {name: an excluded namespace, as: *alice, namespace: acme-data, create: *plain, expect: allow}
- {name: a bad object can be deleted, as: *alice, namespace: acme-web, delete: *plain, expect: allow}
- {name: unless the template is about that, as: *alice, namespace: acme-web, delete: {apiVersion: v1, kind: Secret, metadata: {name: kept}}, expect: deny, message: keep kept in acme-web}
- name: the old object's labels match too
  as: *alice
  namespace: acme-web
  old: {apiVersion: v1, kind: Secret, metadata: {name: x, labels: {say: warn}}}
  update: {apiVersion: v1, kind: Secret, metadata: {name: x}}
  expect: allow
  warning: PSST
- {name: dryrun, as: *alice, namespace: acme-web, create: &dry {apiVersion: v1, kind: Secret, metadata: {name: dry}}, expect: allow, message: say.dry}
- {name: outside its namespaces, as: {user: alice, tenant: globex}, namespace: globex-web, create: *dry, expect: allow, message: ^$}
- {name: scoped, as: *alice, namespace: acme-web, create: {apiVersion: v1, kind: Secret, metadata: {name: scoped}}, expect: allow, warning: HELLO}
- {name: a Namespace by its own labels, as: &ops {user: ops, tenant: system}, create: {apiVersion: v1, kind: Namespace, metadata: {name: x, labels: {say: it}}}, expect: deny, message: say.cluster}
- {name: and without them, as: *ops, create: {apiVersion: v1, kind: Namespace, metadata: {name: x}}, expect: allow}
