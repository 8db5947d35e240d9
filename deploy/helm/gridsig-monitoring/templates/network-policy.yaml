{{- if and (eq .Values.mode "bundled") .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "gridsig-monitoring.metadata" (list . "monitoring") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: gridsig-monitoring
      app.kubernetes.io/instance: {{ quote .Release.Name }}
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: NotIn, values: [grafana]}
  policyTypes: [Ingress]
  ingress:
    - from:
        - podSelector:
            matchLabels:
              app.kubernetes.io/name: gridsig-monitoring
              app.kubernetes.io/instance: {{ quote .Release.Name }}
        {{- with .Values.networkPolicy.from }}
        {{- toYaml . | nindent 8 }}
        {{- end }}
{{- end }}
