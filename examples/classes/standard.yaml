# For most teams: the company's registry, hosts under the team's name, and the shared nodes.
apiVersion: tenantgate.io/v1alpha1
kind: TenantClass
metadata:
  name: standard
spec:
  podSecurity: baseline
  networkIsolation:
    systemNamespaces: [ingress, monitoring]
  quota:
    count/namespaces: "10"
    pods: "200"
    requests.cpu: "20"
    requests.memory: 64Gi
    requests.storage: 500Gi
    services.loadbalancers: "2"
  # Label and taint the nodes to match, or remove this.
  nodes:
    selector: {pool: shared}
    tolerations: [{key: pool, value: shared, effect: NoSchedule}]
  allow:
    registries: [docker.io/library, registry.example.com/base, "registry.example.com/$(tenant)"]
    hosts: ["*.$(tenant).apps.example.com"]
    serviceTypes: [ClusterIP, ExternalName, LoadBalancer]
    loadBalancerClasses: [example.com/internal]
    storageClasses: [standard, "ssd-*"]
    volumeAttributesClasses: [silver]
    ingressClasses: [internal, public]
    gatewayClasses: [shared]
    runtimeClasses: [gvisor]
    priorityClasses: [batch]
    deviceClasses: [small-gpu]
  defaults:
    storageClass: standard
    ingressClass: internal
    imagePullSecrets: [registry-pull]
    imagePullPolicy: Always
  # Create this Secret in tenantgate-system. Each namespace gets a copy, which the tenant can read.
  secrets: [registry-pull]
  metadata:
    namespaces:
      labels: {example.com/tier: standard}
      protectedAnnotations: ["billing.example.com/*"]
    pods:
      labels: {example.com/team: "$(tenant)"}
      protectedAnnotations: ["k8s.v1.cni.cncf.io/*"]
    services:
      labels: {example.com/team: "$(tenant)"}
      protectedAnnotations: ["external-dns.alpha.kubernetes.io/*"]
  objects:
  - apiVersion: v1
    kind: LimitRange
    metadata: {name: container-defaults}
    spec:
      limits:
      - type: Container
        default: {memory: 512Mi}
        defaultRequest: {cpu: 100m, memory: 128Mi}
