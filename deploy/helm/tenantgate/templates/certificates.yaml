{{- if .Values.tls.certManager }}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: tenantgate-self-signed, namespace: tenantgate-system}
spec: {selfSigned: {}}
---
# A CA of its own: whoever it signs for can send reviews.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: tenantgate-ca, namespace: tenantgate-system}
spec:
  isCA: true
  commonName: tenantgate-ca
  duration: 87600h
  secretName: tenantgate-ca
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {name: tenantgate-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: tenantgate, namespace: tenantgate-system}
spec: {ca: {secretName: tenantgate-ca}}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: tenantgate, namespace: tenantgate-system}
spec:
  {{- $names := list "tenantgate.tenantgate-system.svc" "tenantgate-gateway.tenantgate-system.svc" }}
  {{- $addresses := list }}
  {{- range compact (list .Values.url .Values.gateway.url) }}
    {{- $host := (urlParse .).hostname }}
    {{- if regexMatch "^[0-9.]+$|:" $host }}
      {{- $addresses = append $addresses $host }}
    {{- else }}
      {{- $names = append $names $host }}
    {{- end }}
  {{- end }}
  dnsNames: {{ toJson $names }}
  ipAddresses: {{ toJson $addresses }}
  usages: [digital signature, server auth]
  secretName: {{ .Values.tls.secretName }}
  privateKey: {algorithm: ECDSA}
  issuerRef: {name: tenantgate}
---
# It is copied to the API server's hosts by hand, so it lasts long.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: tenantgate-client, namespace: tenantgate-system}
spec:
  commonName: kube-apiserver
  duration: 43800h
  usages: [digital signature, client auth]
  secretName: tenantgate-client
  privateKey: {algorithm: ECDSA}
  issuerRef: {name: tenantgate}
{{- end }}
