# Values for k3s, written from its source and not run on a node. See docs/how-to/install-on-a-distribution.md.

exemptUsers:
- system:k3s-controller  # the agent on each node
- k3s-cloud-controller-manager
# The API server itself listens one port above the cluster's HTTPS port.
localAPIServer: 127.0.0.1:6444
