{{- if eq .Values.mode "kube-prometheus-stack" }}
{{- $hub := .Values.hub }}
{{- if or $hub.targets .Values.extraTargets .Values.alertmanager.urls }}
{{- fail "hub.targets, extraTargets and alertmanager.urls need mode: bundled; give them to your own Prometheus instead" }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "gridsig-monitoring.metadata" (list . "hubs") | nindent 2 }}
  {{- with .Values.kubePrometheusStack.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  namespaceSelector:
    matchNames: [{{ $hub.namespace | default .Release.Namespace | quote }}]
  selector:
    matchLabels:
      app.kubernetes.io/name: gridsig-hub
  endpoints:
    - port: http
      interval: {{ .Values.scrapeIntervalSeconds }}s
      scheme: {{ include "gridsig-monitoring.scheme" $hub.tls }}
      {{- with .Values.global.gridsig.tokenSecret }}
      authorization:
        type: Bearer
        credentials: {name: {{ quote . }}, key: {{ quote $hub.tokenKey }}}
      {{- end }}
      {{- if or $hub.tls.caSecret $hub.tls.serverName }}
      tlsConfig:
        {{- with $hub.tls.caSecret }}
        ca:
          secret: {name: {{ quote . }}, key: ca.crt}
        {{- end }}
        {{- with $hub.tls.serverName }}
        serverName: {{ quote . }}
        {{- end }}
      {{- end }}
      relabelings:
        # Two Services select the same pods, which would each be scraped twice.
        - action: keep
          sourceLabels: [__meta_kubernetes_service_name]
          regex: {{ include "gridsig-monitoring.hubService" . | quote }}
        - action: replace
          targetLabel: job
          replacement: gridsig-hub
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "gridsig-monitoring.metadata" (list . "alerts") | nindent 2 }}
  {{- with .Values.kubePrometheusStack.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  {{- include "gridsig-monitoring.rules" . | trim | nindent 2 }}
{{- end }}
