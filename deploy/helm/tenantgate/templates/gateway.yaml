{{- with .Values.gateway }}
{{- if and .console (not (or .enabled $.Values.managed)) }}
{{- fail "gateway.console needs gateway.enabled" }}
{{- end }}
{{- if or .enabled $.Values.managed }}
{{- if and .tlsSecretName (not .ca) }}
{{- fail "gateway.tlsSecretName needs gateway.ca, which pods use to verify the gateway's certificate" }}
{{- end }}
{{- if not $.Values.managed }}
# The gateway has pods of its own, so that its traffic cannot delay the webhooks.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: tenantgate-gateway
  namespace: tenantgate-system
  labels: {app.kubernetes.io/name: tenantgate-gateway}
spec:
  replicas: {{ .replicas }}
  selector:
    matchLabels: {app.kubernetes.io/name: tenantgate-gateway}
  template:
    metadata:
      labels: {app.kubernetes.io/name: tenantgate-gateway}
      annotations:
        checksum/config: {{ include "tenantgate.configuration" $ | sha256sum | quote }}
    spec:
      # This account can only read.
      serviceAccountName: tenantgate-gateway
      nodeSelector: {{ toJson .nodeSelector }}
      tolerations: {{ toJson .tolerations }}
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels: {app.kubernetes.io/name: tenantgate-gateway}
      {{- include "tenantgate.pod" $ | nindent 6 }}
      containers:
      - name: gateway
        {{- include "tenantgate.container" $ | nindent 8 }}
        args:
        {{- include "tenantgate.args" $ | nindent 8 }}
        - --listen=
        - --login-listen=
        - --views-listen=
        - --gateway-listen=:8446
        {{- if .console }}
        - --console
        {{- end }}
        - --ops-listen=:8444
        - --shutdown-delay=5s
        env: {{ toJson $.Values.extraEnv }}
        ports:
        - {name: https, containerPort: 8446}
        livenessProbe:
          httpGet: {port: 8444, path: /livez}
          timeoutSeconds: 5
          failureThreshold: 6
        readinessProbe:
          httpGet: {port: 8444, path: /readyz}
          periodSeconds: 2
        resources: {{ toJson .resources }}
      volumes:
      - name: tls
        secret: {secretName: {{ .tlsSecretName | default $.Values.tls.secretName }}, defaultMode: 288}
      {{- include "tenantgate.volumes" $ | nindent 6 }}
---
{{- end }}
apiVersion: v1
kind: Service
metadata:
  name: tenantgate-gateway
  namespace: tenantgate-system
  labels: {app.kubernetes.io/name: tenantgate-gateway}
  annotations: {{ toJson .service.annotations }}
spec:
  type: {{ .service.type }}
  selector: {app.kubernetes.io/name: {{ ternary "tenantgate" "tenantgate-gateway" (not (not $.Values.managed)) }}}
  sessionAffinity: {{ .service.sessionAffinity }}
  ports:
  - {name: https, port: 443, targetPort: https}
  {{- with and $.Values.managed (include "tenantgate.loginPort" $) }}
  - {name: login, port: {{ . }}, targetPort: login}
  {{- end }}
{{- end }}
{{- end }}
