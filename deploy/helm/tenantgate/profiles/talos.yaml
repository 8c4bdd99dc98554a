# Values for Talos, written from its source and not run on a node. See docs/how-to/install-on-a-distribution.md.
# Talos enforces Pod Security. Label tenantgate-system pod-security.kubernetes.io/enforce=privileged first.

# Talos's own clients are in system:masters, or have names that tenantgate already exempts.
exemptUsers: []
localAPIServer: 127.0.0.1:6443
