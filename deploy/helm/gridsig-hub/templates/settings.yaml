apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}-hub
  {{- include "gridsig-hub.metadata" . | nindent 2 }}
data:
  hub.yaml: |
    {{- include "gridsig-hub.settings" . | nindent 4 }}
