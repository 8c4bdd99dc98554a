# Each tenant's Ingresses use only the hosts under <tenant>.apps.example.com.
apiVersion: tenantgate.io/v1alpha1
kind: RegoPolicy
metadata: {name: ingress-hosts, namespace: tenantgate-system}
spec:
  match:
    kinds: [{apiGroups: [networking.k8s.io], kinds: [Ingress]}]
  parameters:
    domain: apps.example.com
  modules:
  - |
    package ingress_hosts

    suffix := sprintf(".%s.%s", [input.targetTenant.name, input.parameters.domain])

    # A rule with no host, and a default backend, would catch everybody's traffic.
    hosts contains object.get(rule, "host", "") if some rule in input.review.object.spec.rules
    hosts contains input.review.object.spec.tls[_].hosts[_]
    hosts contains "" if input.review.object.spec.defaultBackend

    deny contains sprintf("host %q must end in %s", [host, suffix]) if {
      input.targetTenant.name != "system"
      some host in hosts
      not endswith(host, suffix)
    }
