{{- if .Values.nats.enabled }}
{{- $server := include "gridsig-hub.natsServer" . }}
{{- $script := .Files.Get "files/run-nats.sh" }}
apiVersion: v1
kind: ConfigMap
metadata: {{- include "gridsig-hub.natsMetadata" . | nindent 2 }}
data:
  nats.conf: |
    {{- $server | nindent 4 }}
  gridsig.conf: |
    {{- include "gridsig-hub.natsAccess" . | nindent 4 }}
  run-nats.sh: |
    {{- $script | trim | nindent 4 }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "gridsig-hub.natsMetadata" . | nindent 2 }}
  {{- with .Values.nats.service.annotations }}
  annotations: {{- toYaml . | nindent 4 }}
  {{- end }}
spec:
  type: {{ .Values.nats.service.type }}
  selector: {{- include "gridsig-hub.natsSelector" . | nindent 4 }}
  ports:
    # The broker greets before TLS starts, so a mesh must not wait to guess the protocol.
    - { name: nats, port: 4222, targetPort: nats, appProtocol: tcp }
    {{- if .Values.nats.websocket }}
    - { name: websocket, port: 443, targetPort: websocket }
    {{- end }}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {{- include "gridsig-hub.natsMetadata" . | nindent 2 }}
spec:
  replicas: 1
  serviceName: {{ .Release.Name }}-nats
  selector:
    matchLabels: {{- include "gridsig-hub.natsSelector" . | nindent 6 }}
  template:
    metadata:
      # No chart version here, since a changed label would restart the broker at every upgrade.
      labels: {{- include "gridsig-hub.natsSelector" . | nindent 8 }}
      annotations:
        # Not the users, which run-nats.sh reloads.
        checksum/server: {{ print $server $script | sha256sum | quote }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      {{- include "gridsig-hub.pod" . | nindent 6 }}
      automountServiceAccountToken: false
      containers:
        - name: nats
          {{- include "gridsig-hub.container" .Values.nats | nindent 10 }}
          command:
            - sh
            - /etc/nats/config/run-nats.sh
            - /etc/nats/config/nats.conf
            - /etc/nats/config/gridsig.conf
            - /etc/nats/tls/tls.crt
          ports:
            - { name: nats, containerPort: 4222 }
            {{- if .Values.nats.websocket }}
            - { name: websocket, containerPort: 8443 }
            {{- end }}
          {{- /* Signals do not need JetStream, so the health of its streams has no say. */}}
          {{- $probe := `exec: { command: [wget, -q, -Y, "off", -O, /dev/null, "http://127.0.0.1:8222/healthz?js-enabled-only=true"] }` }}
          startupProbe:
            {{ $probe }}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 300
          readinessProbe:
            {{ $probe }}
            periodSeconds: 2
            timeoutSeconds: 5
          livenessProbe:
            {{ $probe }}
            periodSeconds: 20
            timeoutSeconds: 5
          volumeMounts:
            - { name: config, mountPath: /etc/nats/config, readOnly: true }
            - { name: tls, mountPath: /etc/nats/tls, readOnly: true }
            - { name: data, mountPath: /var/lib/nats }
      volumes:
        - name: config
          configMap: { name: {{ .Release.Name }}-nats }
        - name: tls
          secret: { secretName: {{ quote .Values.nats.tlsSecret }}, defaultMode: 288 }
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata: { name: data }
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.nats.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: { storage: {{ quote .Values.nats.storage.size }} }
{{- end }}
