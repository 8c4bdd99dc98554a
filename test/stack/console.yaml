# Two tenants that show the console's pages. The file's passwords are only for the demo and the tests.
apiVersion: v1
kind: Secret
metadata: {name: console-users, namespace: tenantgate-system}
stringData:
  passwords.csv: |
    hana-pw,hana,1,,harbor
    milo-pw,milo,2,crew,,harbor
    gus-pw,gus,3,,meadow
    olga-pw,olga,4,,system
---
apiVersion: tenantgate.io/v1alpha1
kind: IdentityProvider
metadata: {name: console-users}
spec:
  passwordFile: {secret: {name: console-users, key: passwords.csv}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: console-operator}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
subjects: [{kind: User, name: olga}]
---
apiVersion: tenantgate.io/v1alpha1
kind: TenantClass
metadata: {name: team}
spec:
  quota: {count/namespaces: "10", pods: "20", requests.cpu: "4", requests.memory: 8Gi, requests.storage: 100Gi}
  allow:
    registries: [docker.io/library, "registry.example.com/$(tenant)"]
    hosts: ["*.$(tenant).apps.example.com"]
    serviceTypes: [ClusterIP]
---
apiVersion: tenantgate.io/v1alpha1
kind: Tenant
metadata: {name: harbor}
spec: {class: team, owners: [{kind: User, name: hana}]}
---
apiVersion: tenantgate.io/v1alpha1
kind: Tenant
metadata: {name: meadow}
spec: {class: team, owners: [{kind: User, name: gus}]}
