# For people whom you do not know: small, closed to other tenants, and with hardened pods only.
# It meets the Kubernetes multi-tenancy benchmarks; test/e2e/benchmarks_test.go has the checks.
apiVersion: tenantgate.io/v1alpha1
kind: TenantClass
metadata:
  name: sandbox
spec:
  ceiling: sandbox-ceiling
  podSecurity: restricted
  networkIsolation:
    systemNamespaces: [ingress]
  writesPerSecond: 50
  # For all of a tenant's namespaces together.
  quota:
    count/namespaces: "3"
    pods: "20"
    requests.cpu: "2"
    requests.memory: 4Gi
    requests.ephemeral-storage: 10Gi
    persistentvolumeclaims: "4"
    requests.storage: 20Gi
    services: "10"
    services.loadbalancers: "0"
    services.nodeports: "0"
  allow:
    registries: [docker.io/library, "registry.example.com/$(tenant)"]
    hosts: ["*.$(tenant).sandbox.example.com"]
    serviceTypes: [ClusterIP]
    # List only StorageClasses with reclaimPolicy: Delete, so that no data outlives its claim.
    storageClasses: [scratch]
    ingressClasses: [internal]
    # An empty list allows none. A list that is left out would allow any.
    volumeAttributesClasses: []
    gatewayClasses: []
    runtimeClasses: []
    deviceClasses: []
    showSharesFrom: []
  defaults:
    storageClass: scratch
    ingressClass: internal
    # Otherwise a pod could run another tenant's private image from the node's cache.
    imagePullPolicy: Always
  metadata:
    namespaces:
      labels: {example.com/tier: sandbox}
  objects:
  - apiVersion: v1
    kind: LimitRange
    metadata: {name: container-defaults}
    spec:
      limits:
      - type: Container
        default: {memory: 256Mi, ephemeral-storage: 1Gi}
        defaultRequest: {cpu: 100m, memory: 128Mi, ephemeral-storage: 256Mi}
  # For each namespace. Tools that know nothing of tenants look for the limits here.
  - apiVersion: v1
    kind: ResourceQuota
    metadata: {name: sandbox}
    spec:
      hard:
        requests.cpu: "2"
        requests.memory: 4Gi
        requests.ephemeral-storage: 10Gi
        requests.storage: 20Gi
        pods: "20"
        replicationcontrollers: "5"
        services: "10"
        services.loadbalancers: "0"
        services.nodeports: "0"
        persistentvolumeclaims: "4"
        configmaps: "50"
        secrets: "50"
        resourcequotas: "1"
---
# The most that anybody can do in a sandbox, including its owners. Do not bind it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: sandbox-ceiling
rules:
- apiGroups: ["*"]
  resources: ["*"]
  verbs: [get, list, watch]
- apiGroups: [""]
  resources: [namespaces, configmaps, secrets, serviceaccounts, serviceaccounts/token, services, persistentvolumeclaims,
    pods, pods/attach, pods/ephemeralcontainers, pods/eviction, pods/exec, pods/portforward, replicationcontrollers]
  verbs: [create, update, patch, delete, deletecollection]
- apiGroups: [apps]
  resources: [deployments, deployments/scale, replicasets, statefulsets, statefulsets/scale]
  verbs: [create, update, patch, delete, deletecollection]
- apiGroups: [batch]
  resources: [jobs, cronjobs]
  verbs: [create, update, patch, delete, deletecollection]
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [create, update, patch, delete, deletecollection]
- apiGroups: [networking.k8s.io]
  resources: [ingresses, networkpolicies]
  verbs: [create, update, patch, delete, deletecollection]
- apiGroups: [rbac.authorization.k8s.io]
  resources: [roles, rolebindings]
  verbs: [create, update, patch, delete, deletecollection]
---
# Pod Security allows inline CSI volumes, which no storage class or quota limits.
apiVersion: tenantgate.io/v1alpha1
kind: RegoPolicy
metadata: {name: sandbox-volumes, namespace: tenantgate-system}
spec:
  match:
    kinds: [{apiGroups: [""], kinds: [Pod]}]
    operations: [CREATE]
    namespaceSelector: {matchLabels: {example.com/tier: sandbox}}
  modules:
  - |
    package sandbox_volumes

    deny contains sprintf("volume %q is an inline CSI volume: use a PersistentVolumeClaim", [volume.name]) if {
      some volume in input.review.object.spec.volumes
      volume.csi
    }
