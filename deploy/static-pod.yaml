# For /etc/kubernetes/manifests on each control-plane node. It starts without the API server.
# Give it only the files that it needs:
#   install -d -o 65532 -m 700 /etc/tenantgate /etc/tenantgate/pki
#   install -o 65532 -m 600 tenantgate.yaml tenantgate.kubeconfig /etc/tenantgate
#   install -o 65532 -m 600 pki/server.crt pki/server.key pki/ca.crt /etc/tenantgate/pki
# The tenantgate.yaml beside this file names those paths.
apiVersion: v1
kind: Pod
metadata: {name: tenantgate, namespace: kube-system}
spec:
  hostNetwork: true
  priorityClassName: system-node-critical
  securityContext: {runAsNonRoot: true, runAsUser: 65532, runAsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
  containers:
  - name: tenantgate
    image: tenantgate:dev
    args:
    - serve
    - --config=/config/tenantgate.yaml
    livenessProbe:
      httpGet: {host: 127.0.0.1, port: 8444, path: /livez}
      timeoutSeconds: 5
      failureThreshold: 6
    readinessProbe:
      httpGet: {host: 127.0.0.1, port: 8444, path: /readyz}
    resources:
      requests: {cpu: 100m, memory: 256Mi}
    securityContext:
      allowPrivilegeEscalation: false
      capabilities: {drop: [ALL]}
      readOnlyRootFilesystem: true
    volumeMounts:
    - {name: config, mountPath: /config, readOnly: true}
  volumes:
  - name: config
    hostPath: {path: /etc/tenantgate, type: Directory}
