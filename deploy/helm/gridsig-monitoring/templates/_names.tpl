{{/* Each takes (list $ COMPONENT). The chart's own name is not used, as an alias changes it. */}}

{{- define "gridsig-monitoring.name" -}}
{{- printf "%s-%s" ((first .).Release.Name | trunc 46 | trimSuffix "-") (last .) -}}
{{- end -}}

{{- define "gridsig-monitoring.selector" -}}
app.kubernetes.io/name: gridsig-monitoring
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end -}}

{{- define "gridsig-monitoring.metadata" -}}
name: {{ include "gridsig-monitoring.name" . }}
namespace: {{ (first .).Release.Namespace | quote }}
labels:
  {{- include "gridsig-monitoring.selector" . | nindent 2 }}
  app.kubernetes.io/part-of: gridsig
  app.kubernetes.io/managed-by: {{ (first .).Release.Service }}
{{- end -}}
