# For /etc/kubernetes/manifests on each control-plane node. It starts without the API server.
# /etc/kubernetes/tenantgate has pki/ and tenantgate.kubeconfig, and user 65532 must be able to read them.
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
    - --kubeconfig=/config/tenantgate.kubeconfig
    - --tls-cert-file=/config/pki/server.crt
    - --tls-private-key-file=/config/pki/server.key
    - --client-ca-file=/config/pki/ca.crt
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
    hostPath: {path: /etc/kubernetes/tenantgate, type: Directory}
