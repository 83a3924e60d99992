apiVersion: 1

providers:
  - name: loopproxy
    type: file
    options:
      path: /var/lib/grafana/dashboards
