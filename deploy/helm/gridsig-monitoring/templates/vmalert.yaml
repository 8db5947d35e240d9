{{- if eq .Values.mode "bundled" }}
{{- $rules := include "gridsig-monitoring.rules" . }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "gridsig-monitoring.metadata" (list . "vmalert") | nindent 2 }}
data:
  gridsig.rules.yaml: |
    {{- $rules | trim | nindent 4 }}
  # vmalert does not start without a notifier setting.
  no-notifiers.yaml: |
    static_configs: []
---
{{ include "gridsig-monitoring.vmalert" . | fromYaml
  | merge (dict "root" . "values" .Values.vmalert "config" $rules)
  | include "gridsig-monitoring.workload" }}
{{- end }}

{{- define "gridsig-monitoring.vmalert" -}}
{{- $store := include "gridsig-monitoring.storeUrl" . -}}
component: vmalert
port: 8880
user: 65534
healthPath: /health
args:
  - -httpListenAddr=:8880
  - -enableTCP6
  - -rule=/etc/vmalert/gridsig.rules.yaml
  - -evaluationInterval={{ .Values.scrapeIntervalSeconds }}s
  - -datasource.url={{ $store }}
  # An alert's wait is kept in the store, so that a restart does not begin it again.
  - -remoteWrite.url={{ $store }}
  - -remoteRead.url={{ $store }}
  {{- range .Values.alertmanager.urls }}
  - {{ printf "-notifier.url=%s" . | quote }}
  {{- else }}
  - -notifier.config=/etc/vmalert/no-notifiers.yaml
  {{- end }}
volumes:
  - name: config
    mountPath: /etc/vmalert
    configMap: {name: {{ include "gridsig-monitoring.name" (list . "vmalert") }}}
{{- end }}
