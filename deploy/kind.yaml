# tenantgate certs && tenantgate apiserver-config --mode audit --mount-path /etc/kubernetes/tenantgate/apiserver
# kind create cluster --config kind.yaml && kind load docker-image tenantgate:dev
# Then install the chart, and write the files again without --mode audit: the API server reloads them.
kind: Cluster
apiVersion: kind.x-k8s.io/v1alpha4
nodes:
- role: control-plane
  extraMounts:
  - {hostPath: ./apiserver, containerPath: /etc/kubernetes/tenantgate/apiserver, readOnly: true}
  kubeadmConfigPatches:
  # This is kubeadm's v1beta3. If your kind writes v1beta4, take extraArgs from kubeadm.yaml.
  - |
    kind: ClusterConfiguration
    apiServer:
      extraArgs:
        authentication-token-webhook-config-file: /etc/kubernetes/tenantgate/apiserver/authentication.kubeconfig
        authentication-token-webhook-version: v1
        authentication-token-webhook-cache-ttl: 0s
        authorization-config: /etc/kubernetes/tenantgate/apiserver/authorization-config.yaml
        admission-control-config-file: /etc/kubernetes/tenantgate/apiserver/admission-config.yaml
      extraVolumes:
      - {name: tenantgate, hostPath: /etc/kubernetes/tenantgate/apiserver, mountPath: /etc/kubernetes/tenantgate/apiserver, readOnly: true, pathType: Directory}
