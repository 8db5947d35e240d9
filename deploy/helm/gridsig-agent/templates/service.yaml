{{- if .Values.tokenSecret }}
apiVersion: v1
kind: Service
metadata:
  name: {{ .Release.Name }}-agent
  {{- include "gridsig-agent.metadata" . | nindent 2 }}
spec:
  # An agent that has lost the broker is not ready, yet still knows its own site.
  publishNotReadyAddresses: true
  selector: {{- include "gridsig-agent.selector" . | nindent 4 }}
  ports:
    - { name: http, port: 8471, targetPort: http }
{{- end }}
