apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: tenantgate
  namespace: tenantgate-system
  labels: {app.kubernetes.io/name: tenantgate}
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: tenantgate}
  minReadySeconds: 10
  template:
    metadata:
      labels: {app.kubernetes.io/name: tenantgate}
      annotations:
        # The server reads its configuration only when it starts, so a change must replace the pods.
        checksum/config: {{ include "tenantgate.configuration" . | sha256sum | quote }}
    spec:
      serviceAccountName: tenantgate
      # The API server cannot resolve Service names for its token and access webhooks.
      hostNetwork: true
      dnsPolicy: {{ .Values.dnsPolicy }}
      priorityClassName: system-node-critical
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      {{- include "tenantgate.pod" . | nindent 6 }}
      containers:
      - name: tenantgate
        {{- include "tenantgate.container" . | nindent 8 }}
        args:
        {{- include "tenantgate.args" . | nindent 8 }}
        env:
        {{- range .Values.extraEnv }}
        - {{ toJson . }}
        {{- end }}
        {{- with .Values.apiServer }}
        - {name: KUBERNETES_SERVICE_HOST, value: {{ quote .host }}}
        - {name: KUBERNETES_SERVICE_PORT, value: {{ .port | default 6443 | quote }}}
        {{- end }}
        {{- $host := ternary "127.0.0.1" .Values.ops.host (eq .Values.ops.host "0.0.0.0") }}
        livenessProbe:
          httpGet: {host: {{ quote $host }}, port: {{ .Values.ops.port }}, path: /livez}
          timeoutSeconds: 5
          failureThreshold: 6
        readinessProbe:
          httpGet: {host: {{ quote $host }}, port: {{ .Values.ops.port }}, path: /readyz}
          periodSeconds: 2
        resources: {{ toJson .Values.resources }}
      volumes:
      - name: tls
        secret: {secretName: {{ .Values.tls.secretName }}, defaultMode: 288}
      {{- include "tenantgate.volumes" . | nindent 6 }}
