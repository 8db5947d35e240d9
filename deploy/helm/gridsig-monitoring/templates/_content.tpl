{{- define "gridsig-monitoring.storeUrl" -}}
http://{{ include "gridsig-monitoring.name" (list . "victoria-metrics") }}:8428
{{- end -}}

{{- define "gridsig-monitoring.hubService" -}}
{{- .Values.hub.service | default (printf "%s-hub-pods" .Release.Name) -}}
{{- end -}}

{{- define "gridsig-monitoring.rules" -}}
{{- .Files.Get "files/gridsig.rules.yaml" | replace "docs/runbook.md#" (printf "%s#" .Values.runbookUrl) -}}
{{- end -}}

{{- define "gridsig-monitoring.dashboard" -}}
{{- $file := "files/gridsig.json" -}}
{{- range .Values.extraTargets -}}
{{- if eq (.engine | default "") "llamacpp" }}{{ $file = "files/gridsig-llamacpp.json" }}{{ end -}}
{{- end -}}
{{- .Files.Get $file -}}
{{- end -}}

{{/* Takes a job's `tls`. A CA that was given and then not used would send the token in the clear. */}}
{{- define "gridsig-monitoring.scheme" -}}
{{- if .enabled -}}
https
{{- else if or .caSecret .serverName -}}
{{- fail "tls.caSecret and tls.serverName need tls.enabled: true" -}}
{{- else -}}
http
{{- end -}}
{{- end -}}
