# A site with a join file, a standby, and an API for its own gateway.
joinSecret: gridsig-join
tokenSecret: gridsig-token
replicas: 2
secrets: [engine]
configMaps: [engine-ca]
providers:
  - name: chat
    discover:
      dns: https://vllm-pods.llm.svc:8000
    maxRunning: 1000000
    models: [meta-llama/Llama-3.1-8B]
    tokenFile: /etc/gridsig/secrets/engine/token
    tls:
      caFile: /etc/gridsig/files/engine-ca/ca.crt
    gpuMetrics: [dcgm-exporter.gpu.svc:9400]
    gpus: { gpu: ["0", "1"] }
    quality: { predicted: 0.9 }
    timeout: 3s
