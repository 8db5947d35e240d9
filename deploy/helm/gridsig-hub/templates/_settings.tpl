{{/* The settings that a hub reads only at its start. */}}
{{- define "gridsig-hub.startSettings" -}}
listen: 0.0.0.0:8470
http:
  tokenFile: /etc/gridsig/token/token
nats:
{{- if .Values.nats.enabled }}
  servers: ["tls://{{ .Release.Name }}-nats.{{ .Release.Namespace }}.svc:4222"]
  nkeyFile: /etc/gridsig/key/hub.nk
  tls:
    serverName: {{ include "gridsig-hub.natsHost" . | quote }}
    {{- if .Values.nats.caKey }}
    caFile: /etc/gridsig/ca/ca.crt
    {{- end }}
{{- else }}
  {{- toYaml .Values.existingNats | nindent 2 }}
{{- end }}
{{- end }}

{{- define "gridsig-hub.settings" -}}
{{- include "gridsig-hub.check" . }}
{{- include "gridsig-hub.checkFiles" (list . .Values.existingNats) }}
{{- include "gridsig-hub.startSettings" . }}
{{- range $key, $value := pick .Values "sites" "models" "placements" "maxSites" }}
{{- if $value }}
{{ toYaml (dict $key $value) }}
{{- end }}
{{- end }}
{{- end }}
