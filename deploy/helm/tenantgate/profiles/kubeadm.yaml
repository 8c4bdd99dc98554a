# Values for kubeadm. See docs/how-to/install-on-a-distribution.md.

# tenantgate already exempts kubeadm's own users and groups.
exemptUsers: []
# kubeadm brings no network plugin. List the namespace of yours in your own values.
exemptNamespaces: []
localAPIServer: 127.0.0.1:6443
