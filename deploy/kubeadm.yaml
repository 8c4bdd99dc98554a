# Merge this into your ClusterConfiguration. With authorization-config, kubeadm leaves out --authorization-mode.
# On a running cluster, give the whole merged file, never this part alone, to both of these:
#   kubeadm init phase control-plane apiserver --config merged.yaml   # on one node at a time
#   kubeadm init phase upload-config kubeadm --config merged.yaml     # or the next upgrade removes tenantgate's flags
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
apiServer:
  extraArgs:
  - {name: authentication-token-webhook-config-file, value: /etc/kubernetes/tenantgate/apiserver/authentication.kubeconfig}
  - {name: authentication-token-webhook-version, value: v1}
  - {name: authentication-token-webhook-cache-ttl, value: 0s}
  - {name: authorization-config, value: /etc/kubernetes/tenantgate/apiserver/authorization-config.yaml}
  - {name: admission-control-config-file, value: /etc/kubernetes/tenantgate/apiserver/admission-config.yaml}
  extraVolumes:
  - {name: tenantgate, hostPath: /etc/kubernetes/tenantgate/apiserver, mountPath: /etc/kubernetes/tenantgate/apiserver, readOnly: true, pathType: Directory}
