apiVersion: v1
kind: ConfigMap
metadata:
  name: tenantgate-config
  namespace: tenantgate-system
  labels: {app.kubernetes.io/name: tenantgate}
data:
  tenantgate.yaml: |
    {{- include "tenantgate.configuration" . | nindent 4 }}
  {{- with .Values.gateway.ca }}
  gateway-ca.crt: {{ quote . }}
  {{- end }}
