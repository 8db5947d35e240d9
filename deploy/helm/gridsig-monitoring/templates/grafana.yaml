{{- if and (eq .Values.mode "bundled") .Values.grafana.enabled }}
{{- $provisioning := include "gridsig-monitoring.provisioning" . }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "gridsig-monitoring.metadata" (list . "grafana") | nindent 2 }}
data:
  {{- $provisioning | nindent 2 }}
---
{{ include "gridsig-monitoring.grafana" . | fromYaml
  | merge (dict "root" . "values" .Values.grafana "config" $provisioning)
  | include "gridsig-monitoring.workload" }}
{{- end }}

{{- define "gridsig-monitoring.provisioning" -}}
datasources.yaml: |
  apiVersion: 1
  datasources:
    - name: gridsig
      uid: gridsig
      type: prometheus
      access: proxy
      url: {{ include "gridsig-monitoring.storeUrl" . }}
      isDefault: true
      jsonData:
        timeInterval: {{ .Values.scrapeIntervalSeconds }}s
dashboards.yaml: |
  apiVersion: 1
  providers:
    - name: gridsig
      type: file
      options:
        path: /etc/grafana/dashboards
{{- end }}

{{- define "gridsig-monitoring.grafana" -}}
{{- $name := include "gridsig-monitoring.name" (list . "grafana") -}}
component: grafana
port: 3000
user: 472
healthPath: /api/health
env:
  - name: GF_SECURITY_ADMIN_PASSWORD
    valueFrom:
      secretKeyRef: {name: {{ quote .Values.grafana.adminSecret }}, key: password}
  - {name: GF_AUTH_ANONYMOUS_ENABLED, value: {{ quote .Values.grafana.anonymous }}}
  - {name: GF_USERS_ALLOW_SIGN_UP, value: "false"}
  - {name: GF_ANALYTICS_REPORTING_ENABLED, value: "false"}
  - {name: GF_ANALYTICS_CHECK_FOR_UPDATES, value: "false"}
  - {name: GF_ANALYTICS_CHECK_FOR_PLUGIN_UPDATES, value: "false"}
  - {name: GF_PLUGINS_PREINSTALL_DISABLED, value: "true"}
  - {name: GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH, value: /etc/grafana/dashboards/gridsig.json}
volumes:
  {{- range list "datasources" "dashboards" }}
  - name: {{ . }}
    mountPath: /etc/grafana/provisioning/{{ . }}
    configMap:
      name: {{ $name }}
      items: [{key: {{ . }}.yaml, path: gridsig.yaml}]
  {{- end }}
  - name: dashboard
    mountPath: /etc/grafana/dashboards
    configMap: {name: {{ include "gridsig-monitoring.name" (list . "dashboard") }}}
  - {name: data, mountPath: /var/lib/grafana, emptyDir: {}}
  - {name: tmp, mountPath: /tmp, emptyDir: {}}
{{- end }}
