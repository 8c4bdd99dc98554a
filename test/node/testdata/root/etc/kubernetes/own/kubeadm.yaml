apiVersion: kubeadm.k8s.io/v1beta4
kind: InitConfiguration
localAPIEndpoint: {advertiseAddress: 10.0.2.15}
nodeRegistration: {taints: [], ignorePreflightErrors: [all]}
# No image can be pulled, and there is none of CoreDNS.
skipPhases: [preflight, addon/coredns]
timeouts: {controlPlaneComponentHealthCheck: 10m, kubernetesAPICall: 5m}
---
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
kubernetesVersion: KUBERNETES_VERSION
imageRepository: node.test
encryptionAlgorithm: ECDSA-P256
etcd:
  external: {endpoints: ["http://127.0.0.1:2379"]}
networking: {podSubnet: 10.244.0.0/16}
apiServer:
  certSANs: [127.0.0.1]
  extraArgs: [{name: admission-control-config-file, value: /etc/kubernetes/own/admission.yaml}]
  extraVolumes: [{name: own, hostPath: /etc/kubernetes/own, mountPath: /etc/kubernetes/own, readOnly: true}]
# Under emulation, these would lose their leases and exit.
controllerManager:
  extraArgs: [{name: leader-elect, value: "false"}]
scheduler:
  extraArgs: [{name: leader-elect, value: "false"}]
---
apiVersion: kubeproxy.config.k8s.io/v1alpha1
kind: KubeProxyConfiguration
mode: nftables
