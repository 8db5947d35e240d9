apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-agent
  {{- include "gridsig-agent.metadata" . | nindent 2 }}
data:
  agent.yaml: |
    {{- include "gridsig-agent.settings" . | nindent 4 }}
