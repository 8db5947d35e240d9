apiVersion: 1
providers:
  - name: gridsig
    type: file
    options:
      path: /etc/grafana/dashboards
