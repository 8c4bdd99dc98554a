# Build the image with "make image", and push it where your nodes can pull it.
image:
  repository: tenantgate
  tag: ""  # the default is the chart's appVersion
  pullPolicy: IfNotPresent
  pullSecrets: []

# enforce, or audit to log what would be refused and change no outcome.
mode: enforce

# For EKS, GKE, AKS and any cluster whose API server you cannot configure. See docs/how-to/install-on-a-managed-cluster.md.
# One Deployment then serves admission and the gateway, and makes its own certificates. It follows the values under
# gateway. It does not use listen, url, tls, views, dnsPolicy, localAPIServer, apiServer, nodeSelector and tolerations.
managed: false
# The pods' port for admission on a managed cluster. GKE's firewall lets the control plane reach only 443 and 10250.
webhookPort: 10250
# The cluster's administrators, if they are not in system:masters. "kubectl auth whoami" shows your name and groups.
administrators: {users: [], groups: []}

# Where tenantgate listens on each control-plane node, and where the API server calls it.
listen: 127.0.0.1:8443
url: https://127.0.0.1:8443
# Probes and metrics. Use 0.0.0.0 to let Prometheus scrape it.
ops: {host: 127.0.0.1, port: 8444}
# PodMonitors for the Prometheus Operator. Give them the labels that your Prometheus selects.
podMonitor: {enabled: false, labels: {}}

tls:
  # The Secret that has tls.crt, tls.key and ca.crt. That CA must also sign the API server's client certificate.
  secretName: tenantgate-tls
  # The same ca.crt, as PEM. It is required without cert-manager.
  ca: ""
  # Let cert-manager create a CA, that Secret, and the Secret tenantgate-client for the API server.
  certManager: false

# Namespaces that never belong to a tenant, and whose service accounts work while tenantgate is down.
exemptNamespaces: []
# Users of the system who work while tenantgate is down. The files in profiles/ list those of each distribution.
exemptUsers: []
# Send objects outside tenants' namespaces to admission too, so that the system's Rego applies to them.
admitEverywhere: false
# The aggregated API of organizations and projects.
views: {enabled: false, port: 8445}
# The gateway, through which tenants can list namespaces and read across them.
gateway:
  enabled: false
  # The web console, at /console/. See docs/how-to/set-up-the-console.md.
  console: false
  replicas: 2
  # Where people reach the Service, such as https://gateway.example.com. Refusals name this address.
  url: ""
  # A watch can resume only at the replica that served its list. Some load balancers accept only sessionAffinity: None.
  service: {type: ClusterIP, annotations: {}, sessionAffinity: ClientIP}
  # A Secret with tls.crt and tls.key, and their CA as PEM. By default the gateway uses those of tls above.
  # The certificate needs the host of url, and tenantgate-gateway.tenantgate-system.svc.
  tlsSecretName: ""
  ca: ""
  nodeSelector: {}
  tolerations: []
  resources:
    requests: {cpu: 100m, memory: 256Mi}
# Additional kinds that can be copied into tenants' namespaces,
# such as {apiVersion: v1, kind: Secret, resource: secrets}.
publishKinds: []

# More settings for the configuration file, by section, such as {policy: {defaultTenant: guests}}.
# docs/reference/configuration.md lists them. A setting that follows from a value above cannot be repeated here.
config: {}

# More flags for "tenantgate serve". They override the configuration file, and other commands do not see them there.
extraArgs: []
# Volumes for the files that config or extraArgs name. Use absolute paths for those files.
extraVolumes: []
extraVolumeMounts: []
# Environment variables, such as {name: GOMEMLIMIT, value: 520MiB}.
extraEnv: []

# ClusterFirstWithHostNet lets a provider be a Service, and makes signing in depend on the cluster's DNS.
dnsPolicy: Default

# The API server on the pod's own host. If it does not answer, the Service "kubernetes" is used, which needs kube-proxy.
localAPIServer: 127.0.0.1:6443
# One address to use instead of both, such as {host: 10.0.0.1, port: 6443}.
apiServer: {}

# For the control-plane label, an empty value matches any value.
nodeSelector:
  node-role.kubernetes.io/control-plane: ""
tolerations: [{operator: Exists}]
resources:
  requests: {cpu: 100m, memory: 256Mi}
