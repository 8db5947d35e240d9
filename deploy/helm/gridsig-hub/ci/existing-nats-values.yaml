global:
  gridsig:
    tokenSecret: gridsig-token
nats:
  enabled: false
existingNats:
  servers: [tls://nats-1.example.com, tls://nats-2.example.com]
  nkeyFile: /etc/gridsig/secrets/gridsig-hub-key/hub.nk
secrets: [gridsig-hub-key]
sites:
  - name: eu-west
monitoring:
  enabled: false
