# The keys are examples. Make yours with `gridsig sites keygen`.
global:
  gridsig:
    tokenSecret: gridsig-token
nats:
  hubKeys: [UCHFE2DD7IRLYISY3XM7KZ7OJDQPJX4DOVNXTBCRVUP5LSS5COAT4V3V]
  hubKeySecret: gridsig-hub-key
  tlsSecret: gridsig-nats-tls
  advertise: nats.example.com
  websocket: true
  service:
    type: LoadBalancer
sites:
  - name: us-east
    keys:
      - UDYZBXDELKKR2GNEPLP3LMDOENJ2VTFVRWX4FUHTLNYWXHQKKBYJDYEO
      - UBIX6LQIL4ZWTCJ2E57Z6CH2ACQ46WQPZPNKJGA5O4QDSCIQNMGPIDTU
    optional: true
  - name: eu-west
    keys: [UCYDNA7IAS63FPKSTFDYQOAWMQWXE4EEP5TPKC3GJUGUGCKRWMAG6H6N]
    labels: { region: eu }
    allow:
      origins: [https://chat.eu.example]
models:
  llama: [meta-llama/Llama-3.1-8B]
placements:
  - provider: eu-west/chat
    siteSelector: { region: eu }
