# Alerts show on vmalert's page and go nowhere else. To send them on, list an Alertmanager under `targets`.
static_configs:
  - targets: []
