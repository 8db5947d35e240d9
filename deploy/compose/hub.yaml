nats:
  servers: [nats://nats:4222]
# With a roster, a site that stops is reported as silent, and not forgotten.
sites:
  - { name: eu-west, labels: { region: eu } }
  - { name: us-east, labels: { region: us } }
  - { name: ap-south, labels: { region: ap } }
