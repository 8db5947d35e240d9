# Two hubs outside the cluster.
hub:
  targets: ["hub-1.example.com:8470", "hub-2.example.com:8470"]
  tls: { enabled: true }
