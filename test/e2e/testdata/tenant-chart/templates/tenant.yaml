apiVersion: tenantgate.io/v1alpha1
kind: Tenant
metadata:
  name: {{ .Release.Name }}
spec:
  class: {{ .Values.class }}
