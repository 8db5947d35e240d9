{{/*
One pod and its Service. Takes root, component, values (the component's), port, user, healthPath, and optionally
args, env, config (text whose change restarts the pod) and volumes (each a pod's volume with a mountPath).
*/}}
{{- define "gridsig-monitoring.workload" -}}
{{- $id := list .root .component -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  {{- include "gridsig-monitoring.metadata" $id | nindent 2 }}
spec:
  replicas: 1
  # Two at once would write each sample twice, or contend for the volume.
  strategy:
    type: Recreate
  selector:
    matchLabels:
      {{- include "gridsig-monitoring.selector" $id | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "gridsig-monitoring.selector" $id | nindent 8 }}
      {{- with .config }}
      annotations:
        checksum/config: {{ sha256sum . | quote }}
      {{- end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: {{ .user }}
        runAsGroup: {{ .user }}
        fsGroup: {{ .user }}
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      {{- range $field, $value := pick .root.Values "imagePullSecrets" "nodeSelector" "tolerations" }}
      {{- with $value }}
      {{ $field }}: {{ toJson . }}
      {{- end }}
      {{- end }}
      containers:
        - name: {{ .component }}
          image: {{ printf "%s:%s" .values.image.repository .values.image.tag | quote }}
          {{- with .args }}
          args:
            {{- concat . $.values.extraArgs | toYaml | nindent 12 }}
          {{- end }}
          {{- with .env }}
          env:
            {{- toYaml . | nindent 12 }}
          {{- end }}
          ports:
            - name: http
              containerPort: {{ .port }}
          startupProbe:
            httpGet: {path: {{ .healthPath }}, port: http}
            periodSeconds: 5
            failureThreshold: 60
          readinessProbe:
            httpGet: {path: {{ .healthPath }}, port: http}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: {{ .healthPath }}, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            {{- toYaml .values.resources | nindent 12 }}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            {{- range .volumes }}
            - {{ pick . "name" "mountPath" | toJson }}
            {{- end }}
      volumes:
        {{- range .volumes }}
        - {{ omit . "mountPath" | toJson }}
        {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "gridsig-monitoring.metadata" $id | nindent 2 }}
spec:
  selector:
    {{- include "gridsig-monitoring.selector" $id | nindent 4 }}
  ports:
    - name: http
      port: {{ .port }}
      targetPort: http
{{- end -}}
