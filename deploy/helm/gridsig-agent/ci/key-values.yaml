# A site of a hub from the gridsig-hub chart.
site: eu-west
secrets: [gridsig-site]
nats:
  servers: [tls://nats.example.com:4222]
  nkeyFile: /etc/gridsig/secrets/gridsig-site/site.nk
  tls:
    caFile: /etc/gridsig/secrets/gridsig-site/ca.crt
eppMetricsReader: true
providers:
  - name: chat
    engine: epp
    metrics: [chat-epp.llm.svc:9090]
    maxRunning: 256
    baseUrl: https://chat.eu.example/v1
