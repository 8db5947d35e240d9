apiVersion: 1
datasources:
  - name: gridsig
    uid: gridsig
    type: prometheus
    access: proxy
    url: http://victoria-metrics:8428
    isDefault: true
    jsonData:
      timeInterval: 5s
