# /etc/gridsig/agent.yaml. The unit's user must be able to read it, so keep secrets out.
providers:
  - name: chat
    metrics: [localhost:8000]
    maxRunning: 32
