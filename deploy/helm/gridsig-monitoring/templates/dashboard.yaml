{{- $forSidecar := eq .Values.mode "kube-prometheus-stack" }}
{{- if or $forSidecar .Values.grafana.enabled }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "gridsig-monitoring.metadata" (list . "dashboard") | nindent 2 }}
  {{- if $forSidecar }}
  {{- with .Values.kubePrometheusStack.dashboardLabels }}{{ toYaml . | nindent 4 }}{{ end }}
  {{- end }}
data:
  gridsig.json: |
    {{- include "gridsig-monitoring.dashboard" . | trim | nindent 4 }}
{{- end }}
