{{- if eq .Values.mode "bundled" }}
{{- $config := include "gridsig-monitoring.scrapeConfig" . }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "gridsig-monitoring.metadata" (list . "vmagent") | nindent 2 }}
data:
  scrape.yaml: |
    {{- $config | nindent 4 }}
---
{{ include "gridsig-monitoring.vmagent" . | fromYaml
  | merge (dict "root" . "values" .Values.vmagent "config" $config)
  | include "gridsig-monitoring.workload" }}
{{- end }}

{{- define "gridsig-monitoring.vmagent" -}}
component: vmagent
port: 8429
user: 65534
healthPath: /health
args:
  - -httpListenAddr=:8429
  - -enableTCP6
  - -promscrape.config=/etc/vmagent/config/scrape.yaml
  - -promscrape.maxScrapeSize=64MiB
  - -remoteWrite.url={{ include "gridsig-monitoring.storeUrl" . }}/api/v1/write
  - -remoteWrite.tmpDataPath=/var/lib/vmagent
  - -remoteWrite.maxDiskUsagePerURL=1GiB
volumes:
  - name: config
    mountPath: /etc/vmagent/config
    configMap: {name: {{ include "gridsig-monitoring.name" (list . "vmagent") }}}
  - name: queue
    mountPath: /var/lib/vmagent
    emptyDir: {}
  {{- with include "gridsig-monitoring.scrapeSecrets" . }}
  - name: secrets
    mountPath: /etc/vmagent/secrets
    projected:
      sources:
        {{- . | nindent 8 }}
  {{- end }}
{{- end }}
