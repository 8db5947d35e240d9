{{- if eq .Values.mode "bundled" }}
{{- $storage := .Values.victoriaMetrics.storage }}
{{- if not $storage.existingClaim }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  {{- include "gridsig-monitoring.metadata" (list . "victoria-metrics") | nindent 2 }}
  annotations:
    helm.sh/resource-policy: keep
    argocd.argoproj.io/sync-options: Delete=false,Prune=false
spec:
  accessModes: [ReadWriteOnce]
  {{- with $storage.className }}
  storageClassName: {{ quote . }}
  {{- end }}
  resources:
    requests:
      storage: {{ $storage.size }}
---
{{- end }}
{{ include "gridsig-monitoring.victoriaMetrics" . | fromYaml
  | merge (dict "root" . "values" .Values.victoriaMetrics)
  | include "gridsig-monitoring.workload" }}
{{- end }}

{{- define "gridsig-monitoring.victoriaMetrics" -}}
{{- $ownClaim := include "gridsig-monitoring.name" (list . "victoria-metrics") -}}
component: victoria-metrics
port: 8428
user: 65534
healthPath: /health
args:
  - -httpListenAddr=:8428
  - -enableTCP6
  - -storageDataPath=/var/lib/victoria-metrics
  - -retentionPeriod={{ .Values.victoriaMetrics.retention }}
  # Queries trail by this much. The default, 30 s, is far more than a collector next door needs.
  - -search.latencyOffset=5s
volumes:
  - name: data
    mountPath: /var/lib/victoria-metrics
    persistentVolumeClaim:
      claimName: {{ .Values.victoriaMetrics.storage.existingClaim | default $ownClaim | quote }}
{{- end }}
