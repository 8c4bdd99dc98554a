# For a team that runs its own controllers. Any registry, host, Service type and storage class is allowed, because
# those lists are left out.
apiVersion: tenantgate.io/v1alpha1
kind: TenantClass
metadata:
  name: trusted
spec:
  podSecurity: baseline
  quota:
    count/namespaces: "50"
    pods: "2000"
    requests.cpu: "200"
    requests.memory: 1Ti
    persistentvolumeclaims: "500"
    requests.storage: 10Ti
    services: "500"
    services.loadbalancers: "10"
    services.nodeports: "50"
  # The team chooses its own node pools and zones.
  nodes:
    allowedKeys: [pool, topology.kubernetes.io/zone]
  allow:
    priorityClasses: [batch, "production-*"]
    loadBalancerIPs: [192.0.2.0/28]
    # An ingress controller of the team's own writes this status.
    status: [ingresses.networking.k8s.io]
    # This CRD is open to this class alone.
    customResources: [clusters.postgresql.cnpg.io]
    # The team installs operators, with CRDs of its own.
    customResourceDefinitions: 20
  metadata:
    namespaces:
      labels: {example.com/tier: trusted}
