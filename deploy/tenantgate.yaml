# A configuration for installing without Helm. Give the same file to every command with --config.
# Paths are relative to this file. docs/reference/configuration.md lists all keys.
apiVersion: config.tenantgate.io/v1alpha1
kind: Configuration
policy:
  mode: enforce
  # List the namespace of each add-on that the cluster needs while tenantgate is down, such as the network plugin.
  exemptNamespaces: []
sources:
  kubeconfig: tenantgate.kubeconfig
serving:
  tlsCertFile: pki/server.crt
  tlsPrivateKeyFile: pki/server.key
  clientCAFile: pki/ca.crt
install:
  mountPath: /etc/kubernetes/tenantgate/apiserver
