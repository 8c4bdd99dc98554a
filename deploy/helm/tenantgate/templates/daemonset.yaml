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
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: tenantgate
        image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion | toString) | quote }}
        imagePullPolicy: {{ .Values.image.pullPolicy }}
        args:
        - serve
        - --config=/etc/tenantgate-config/tenantgate.yaml
        {{- /* A flag replaces the file's list. Repeat that list as flags, so that extraArgs adds to it. */}}
        {{- $extraArgs := join " " .Values.extraArgs }}
        {{- if contains "--exempt-namespace" $extraArgs }}
        {{- range .Values.exemptNamespaces }}
        - --exempt-namespace={{ . }}
        {{- end }}
        {{- end }}
        {{- if contains "--publish-kind" $extraArgs }}
        {{- range .Values.publishKinds }}
        - --publish-kind={{ .apiVersion }}/{{ .kind }}
        {{- end }}
        {{- end }}
        {{- range .Values.extraArgs }}
        - {{ quote . }}
        {{- end }}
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
        securityContext:
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
          readOnlyRootFilesystem: true
        volumeMounts:
        - {name: tls, mountPath: /tls, readOnly: true}
        - {name: tenantgate-config, mountPath: /etc/tenantgate-config, readOnly: true}
        {{- range .Values.extraVolumeMounts }}
        - {{ toJson . }}
        {{- end }}
      volumes:
      - name: tls
        secret: {secretName: {{ .Values.tls.secretName }}, defaultMode: 288}
      - name: tenantgate-config
        configMap: {name: tenantgate-config}
      {{- range .Values.extraVolumes }}
      - {{ toJson . }}
      {{- end }}
