# Beside the hub release "gridsig", which serves HTTPS, with a llama.cpp server and a node exporter as well.
hub:
  service: gridsig-hub-pods
  tls: { enabled: true, caSecret: gridsig-hub-tls, serverName: hub.example.com }
extraTargets:
  - { job: llama, engine: llamacpp, targets: ["llama.models.svc:8080"], tokenSecret: llama-key }
  - { job: node, targets: ["gpu-1.example.com:9100"], labels: { rack: a1 } }
alertmanager:
  urls: ["http://alertmanager.monitoring.svc:9093"]
runbookUrl: https://git.example.com/gridsig/docs/runbook.md
