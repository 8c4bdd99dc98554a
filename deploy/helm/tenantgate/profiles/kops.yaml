# Values for kOps, written from its source and not run on a node. See docs/how-to/install-on-a-distribution.md.
# kOps cannot set --authorization-config, so authorization FAILS OPEN while tenantgate is down.

exemptUsers:
- kubelet-api  # the API server, when it calls a kubelet for logs or exec
- kube-apiserver-healthcheck
- system:kube-router  # only with the network plugin kube-router
exemptNamespaces:
- kube-flannel  # only with the network plugin Flannel
- gce-pd-csi-driver  # only on Google Cloud
localAPIServer: 127.0.0.1:443
