groups:
  - name: loopproxy-loops
    rules:
      # increase() cannot see a trip that came before the first scrape, but in a
      # process younger than the window every trip is recent.
      - record: loopproxy:trips:increase10m
        expr: |
          (
            loopproxy_trips_total > 0
            and on (job, instance) time() - process_start_time_seconds < 600
          )
          or increase(loopproxy_trips_total[10m]) > 0

      - alert: LoopproxyTrip
        expr: sum by (job, fuse, rule, model) (loopproxy:trips:increase10m)
        labels:
          severity: info
        annotations:
          summary: "{{ or $labels.rule $labels.fuse }} tripped on model {{ $labels.model }} in the last 10 minutes."

      - alert: LoopproxyAnswerEnded
        expr: |
          sum by (job, model) (
            (
              loopproxy_request_outcomes_total{outcome="ended"} > 0
              and on (job, instance) time() - process_start_time_seconds < 600
            )
            or increase(loopproxy_request_outcomes_total{outcome="ended"}[10m]) > 0
          )
        labels:
          severity: warning
        annotations:
          summary: "A request to model {{ $labels.model }} was cut or stopped and got no answer. The status page says why."

      - alert: LoopproxyRecoveryFailing
        expr: |
          sum by (job) (increase(loopproxy_recoveries_total{outcome="recovered"}[1h]))
            / (sum by (job) (increase(loopproxy_recoveries_total[1h])) >= 5)
            < 0.25
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "Only {{ $value | humanizePercentage }} of the last hour's retries recovered. Consider a fallback model."

      - alert: LoopproxyStepLoop
        expr: sum by (job) (increase(loopproxy_step_loops_total[10m])) > 0
        labels:
          severity: info
        annotations:
          summary: An agent is repeating the same steps. The log names its conversation.

  - name: loopproxy-health
    rules:
      - alert: LoopproxyDown
        expr: up{job=~".*loopproxy.*"} == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped."

      - alert: LoopproxyRequestsFailing
        expr: |
          sum by (job) (increase(loopproxy_request_outcomes_total{outcome="failed"}[5m]))
            / (sum by (job) (increase(loopproxy_request_outcomes_total[5m])) >= 3)
            > 0.5
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $value | humanizePercentage }} of model calls are failing. The status page says why."

      - alert: LoopproxyUpstreamErrors
        expr: |
          sum by (job) (rate(loopproxy_upstream_errors_total[5m]))
            / sum by (job) (rate(loopproxy_requests_total[5m]))
            > 0.1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The upstream is failing more than once in ten requests.

      - alert: LoopproxyUnguarded
        expr: |
          sum by (job, reason) (rate(loopproxy_unguarded_total{reason!="non_streaming"}[5m]))
            / on (job) group_left sum by (job) (rate(loopproxy_requests_total[5m]))
            > 0.1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Traffic is being relayed unguarded ({{ $labels.reason }}), so loops in it are not cut."

      - alert: LoopproxyOutOfRequestMemory
        expr: |
          sum by (job, instance) (increase(loopproxy_refused_requests_total{reason="memory"}[10m])) > 0
          or sum by (job, instance) (increase(loopproxy_unguarded_total{reason="memory"}[10m])) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} is short of memory, and guards less or refuses requests. Raise both its memory limit and limits.total_request_bytes, or add a replica."

      - alert: LoopproxyFault
        expr: sum by (job, instance) (increase(loopproxy_faults_total[10m])) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} recovered from a panic. Its log has the stack."

      - alert: LoopproxyReloadRefused
        expr: loopproxy_config_last_reload_successful == 0
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} refused its new configuration and still runs the old one. Its log says why."
