{{- /* tenantgate.configuration is the configuration file: the settings that follow from the chart's values, and .Values.config. */}}
{{- define "tenantgate.configuration" }}
  {{- $kinds := list }}
  {{- range .Values.publishKinds }}
    {{- $plural := regexFind "^[a-z]([-a-z0-9]*[a-z0-9])?$" .resource }}
    {{- $kinds = append $kinds (printf "%s/%s=%s" .apiVersion .kind $plural | trimSuffix "=") }}
  {{- end }}
  {{- $views := .Values.views }}
  {{- $file := dict
    "policy" (dict
      "mode" .Values.mode
      "exemptNamespaces" .Values.exemptNamespaces
      "publishKinds" $kinds)
    "sources" (dict "inCluster" true)
    "serving" (dict
      "listen" .Values.listen
      "opsListen" (printf "%v:%v" .Values.ops.host .Values.ops.port)
      "viewsListen" (ternary (printf "127.0.0.1:%v" $views.port) "" (not (not $views.enabled)))
      "tlsCertFile" "/tls/tls.crt"
      "tlsPrivateKeyFile" "/tls/tls.key"
      "clientCAFile" "/tls/ca.crt")
    "install" (dict
      "url" .Values.url
      "admitEverywhere" .Values.admitEverywhere
      "views" (ternary (printf "localhost:%v" $views.port) "" (not (not $views.enabled))))
  }}
  {{- if .Values.managed }}
    {{- $_ := set $file.policy "managed" true }}
    {{- $_ := set $file "install" (pick $file.install "admitEverywhere") }}
    {{- $_ := set $file "serving" (dict
      "listen" (printf ":%v" .Values.webhookPort)
      "gatewayListen" ":8446"
      "opsListen" $file.serving.opsListen) }}
    {{- if .Values.gateway.console }}{{ $_ := set $file.serving "console" true }}{{ end }}
    {{- if .Values.gateway.tlsSecretName }}
      {{- $_ := set $file.serving "gatewayTLSCertFile" "/tls/tls.crt" }}
      {{- $_ := set $file.serving "gatewayTLSPrivateKeyFile" "/tls/tls.key" }}
    {{- end }}
  {{- else if (.Values.config.policy | default dict).managed }}
    {{- fail "config.policy.managed cannot be set: use the value managed" }}
  {{- end }}
  {{- with .Values.exemptUsers }}{{ $_ := set $file.policy "exemptUsers" . }}{{ end }}
  {{- if hasKey (.Values.config.policy | default dict) "exemptUsers" }}
    {{- fail "config.policy.exemptUsers cannot be set: use the value exemptUsers" }}
  {{- end }}
  {{- if or .Values.gateway.enabled .Values.managed }}
    {{- $inCluster := "https://tenantgate-gateway.tenantgate-system.svc" }}
    {{- $_ := set $file.serving "gatewayURL" (.Values.gateway.url | default $inCluster) }}
    {{- $_ := set $file.serving "gatewayPodURL" $inCluster }}
    {{- if .Values.gateway.ca }}{{ $_ := set $file.serving "gatewayCAFile" "/etc/tenantgate-config/gateway-ca.crt" }}{{ end }}
  {{- end }}
  {{- range $name, $settings := .Values.config }}
    {{- $section := get $file $name }}
    {{- range $key, $value := $settings }}
      {{- /* The manifests and probes are built from the chart's values, and would not follow such a setting. */}}
      {{- if hasKey $section $key }}
        {{- fail (printf "config.%s.%s cannot be set: the chart sets it from its other values; see values.yaml" $name $key) }}
      {{- end }}
      {{- $_ := set $section $key $value }}
    {{- end }}
  {{- end }}
  {{- range $key, $names := dict "systemUsers" .Values.administrators.users "systemGroups" .Values.administrators.groups }}
    {{- if $names }}{{ $_ := set $file.policy $key (concat (get $file.policy $key | default list) $names) }}{{ end }}
  {{- end -}}
apiVersion: config.tenantgate.io/v1alpha1
kind: Configuration
{{ toYaml $file }}
{{- end }}
