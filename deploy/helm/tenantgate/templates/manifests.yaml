{{- /* files/manifests.yaml is "tenantgate manifests" with every option. This fills in its placeholders and drops what is off. */}}
{{- if ne .Release.Namespace "tenantgate-system" }}{{ fail "install into the namespace tenantgate-system" }}{{ end }}
{{- if not (or .Values.tls.ca .Values.tls.certManager) }}{{ fail "set tls.ca, or tls.certManager=true" }}{{ end }}
{{- $audit := eq .Values.mode "audit" }}
{{- $names := "" }}
{{- $accounts := "" }}
{{- range .Values.exemptNamespaces }}
  {{- $names = printf "%s,%q" $names . }}
  {{- $accounts = printf "%s, 'system:serviceaccount:%s:'" $accounts . }}
{{- end }}
{{- $users := "" }}
{{- with .Values.exemptUsers }}{{ $users = printf " || request.userInfo.username in ['%s']" (join "', '" .) }}{{ end }}

{{- range splitList "\n---\n" (.Files.Get "files/manifests.yaml") }}
  {{- $object := fromYaml . | toJson | replace "https://placeholder.invalid" $.Values.url | replace ",\"placeholder\"" $names | replace ", 'system:serviceaccount:placeholder:'" $accounts | replace " || request.userInfo.username in ['placeholder']" $users | fromJson }}
  {{- $kind := $object.kind | default "" }}
  {{- $callers := list }}

  {{- if eq $kind "CustomResourceDefinition" }}
    {{- $_ := set $object.metadata.annotations "helm.sh/resource-policy" "keep" }}
  {{- else if eq $kind "APIService" }}
    {{- $_ := set $object.spec.service "port" $.Values.views.port }}
    {{- $callers = list $object.spec }}
  {{- else if hasSuffix "WebhookConfiguration" $kind }}
    {{- $kept := list }}
    {{- range $object.webhooks }}
      {{- if $audit }}{{ $_ := set . "failurePolicy" "Ignore" }}{{ end }}
      {{- if or $.Values.admitEverywhere (not (hasPrefix "everywhere" .name)) }}
        {{- $kept = append $kept . }}
        {{- $callers = append $callers .clientConfig }}
      {{- end }}
    {{- end }}
    {{- $_ := set $object "webhooks" $kept }}
  {{- else if and (eq $kind "ClusterRole") (eq $object.metadata.name "tenantgate") }}
    {{- range $.Values.publishKinds }}
      {{- $group := ternary (dir .apiVersion) "" (contains "/" .apiVersion) }}
      {{- $rule := dict "apiGroups" (list $group) "resources" (list .resource) "verbs" (list "create" "update" "delete") }}
      {{- if not (has $rule $object.rules) }}{{ $_ := set $object "rules" (append $object.rules $rule) }}{{ end }}
    {{- end }}
  {{- else if and $audit (eq $kind "ClusterRoleBinding") (eq $object.metadata.name "tenantgate:public") }}
    {{- $_ := unset $object "subjects" }}
  {{- end }}

  {{- range $callers }}
    {{- if $.Values.tls.certManager }}
      {{- $_ := set $object.metadata "annotations" (dict "cert-manager.io/inject-ca-from" "tenantgate-system/tenantgate") }}
    {{- else }}
      {{- $_ := set . "caBundle" (b64enc $.Values.tls.ca) }}
    {{- end }}
  {{- end }}

  {{- if and $kind (ne $kind "Namespace") (or $.Values.views.enabled (not (has $kind (list "Service" "APIService")))) }}
---
{{ toYaml $object }}
  {{- end }}
{{- end }}
