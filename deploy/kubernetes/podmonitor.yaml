# Has the Prometheus Operator scrape sidecars and shared replicas alike.
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  name: loopproxy
spec:
  selector:
    matchExpressions:
      - {key: loopproxy, operator: Exists}
  podMetricsEndpoints:
    - port: loop-metrics
      interval: 15s
      relabelings:
        - {action: replace, targetLabel: job, replacement: loopproxy}
