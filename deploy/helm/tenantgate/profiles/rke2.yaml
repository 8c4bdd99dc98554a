# Values for RKE2, written from its source and not run on a node. See docs/how-to/install-on-a-distribution.md.

exemptUsers:
- system:rke2-controller  # the agent on each node
- rke2-cloud-controller-manager
# Only Calico uses these.
exemptNamespaces: [calico-system, tigera-operator]
localAPIServer: 127.0.0.1:6443
