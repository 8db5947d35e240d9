apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}-agent
  {{- include "gridsig-agent.metadata" . | nindent 2 }}
spec:
  replicas: {{ int .Values.replicas }}
  # The old agent ends only once the new one has scraped, connected and been heard, so the site has no gap.
  minReadySeconds: 5
  strategy:
    type: RollingUpdate
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: {{- include "gridsig-agent.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        app.kubernetes.io/name: gridsig-agent
        {{- include "gridsig-agent.labels" . | nindent 8 }}
      annotations:
        # A reload only logs bad settings. A rollout that stalls on them is seen.
        checksum/settings: {{ include "gridsig-agent.settings" . | sha256sum | quote }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      {{- include "gridsig-agent.pod" . | nindent 6 }}
      serviceAccountName: {{ .Release.Name }}-agent
      automountServiceAccountToken: {{ .Values.eppMetricsReader }}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {{- include "gridsig-agent.selector" . | nindent 14 }}
      containers:
        - name: agent
          {{- include "gridsig-agent.container" .Values | nindent 10 }}
          args: [agent, --config, /etc/gridsig/settings/agent.yaml]
          {{- with .Values.env }}
          env: {{- toYaml . | nindent 12 }}
          {{- end }}
          {{- if .Values.tokenSecret }}
          ports:
            - { name: http, containerPort: 8471 }
          {{- end }}
          readinessProbe:
            {{- include "gridsig-agent.probe" (list . "/readyz") | nindent 12 }}
            periodSeconds: 10
          livenessProbe:
            {{- include "gridsig-agent.probe" (list . "/healthz") | nindent 12 }}
            initialDelaySeconds: 20
            periodSeconds: 20
          volumeMounts:
            - { name: settings, mountPath: /etc/gridsig/settings, readOnly: true }
            {{- if .Values.joinSecret }}
            - { name: join, mountPath: /etc/gridsig/join, readOnly: true }
            {{- end }}
            {{- if .Values.tokenSecret }}
            - { name: token, mountPath: /etc/gridsig/token, readOnly: true }
            {{- end }}
            {{- include "gridsig-agent.extraMounts" . | trim | nindent 12 }}
      volumes:
        - name: settings
          configMap: { name: {{ .Release.Name }}-agent }
        {{- range $key, $secret := dict "join" .Values.joinSecret "token" .Values.tokenSecret }}
        {{- if $secret }}
        - name: {{ $key }}
          secret:
            secretName: {{ quote $secret }}
            defaultMode: 288
            items: [{ key: {{ $key }}, path: {{ $key }} }]
        {{- end }}
        {{- end }}
        {{- include "gridsig-agent.extraVolumes" . | trim | nindent 8 }}
