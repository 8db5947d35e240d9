# For a kube-prometheus-stack that was installed as the release "prometheus".
mode: kube-prometheus-stack
hub:
  service: gridsig-hub-pods
kubePrometheusStack:
  labels: { release: prometheus }
