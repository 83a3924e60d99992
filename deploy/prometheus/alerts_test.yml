# promtool test rules deploy/prometheus/alerts_test.yml
rule_files:
  - alerts.yml
evaluation_interval: 1m

tests:
  - name: the first trip of an old process
    interval: 1m
    input_series:
      - series: process_start_time_seconds{job="loopproxy", instance="a"}
        values: -86400+0x30
      - series: loopproxy_trips_total{job="loopproxy", instance="a", fuse="degenerate-loop", rule="gram-recycle", model="other", action="retried"}
        values: 0+0x4 1+0x25
    alert_rule_test:
      - {alertname: LoopproxyTrip, eval_time: 4m}
      - alertname: LoopproxyTrip
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: info, job: loopproxy, fuse: degenerate-loop, rule: gram-recycle, model: other}
            exp_annotations: {summary: gram-recycle tripped on model other in the last 10 minutes.}
      - {alertname: LoopproxyAnswerEnded, eval_time: 5m}
      - {alertname: LoopproxyTrip, eval_time: 16m}

  - name: a trip before the first scrape, and old trips seen for the first time
    interval: 1m
    input_series:
      - series: process_start_time_seconds{job="loopproxy", instance="new"}
        values: -10+0x30
      - series: loopproxy_trips_total{job="loopproxy", instance="new", fuse="hard-cap", model="deepseek-flash", action="ended"}
        values: 1+0x30
      - series: process_start_time_seconds{job="loopproxy", instance="old"}
        values: -86400+0x30
      - series: loopproxy_trips_total{job="loopproxy", instance="old", fuse="hard-cap", model="other", action="ended"}
        values: 7+0x30
      - {series: 'loopproxy_request_outcomes_total{job="loopproxy", instance="new", model="deepseek-flash", outcome="ended"}', values: 1+0x30}
      - {series: 'loopproxy_request_outcomes_total{job="loopproxy", instance="old", model="other", outcome="ended"}', values: 7+0x19 8+0x10}
    alert_rule_test:
      - alertname: LoopproxyTrip
        eval_time: 0m
        exp_alerts:
          - exp_labels: {severity: info, job: loopproxy, fuse: hard-cap, model: deepseek-flash}
            exp_annotations: {summary: hard-cap tripped on model deepseek-flash in the last 10 minutes.}
      - alertname: LoopproxyAnswerEnded
        eval_time: 1m
        exp_alerts:
          - exp_labels: {severity: warning, job: loopproxy, model: deepseek-flash}
            exp_annotations:
              summary: A request to model deepseek-flash was cut or stopped and got no answer. The status page says why.
      - {alertname: LoopproxyAnswerEnded, eval_time: 11m}
      - alertname: LoopproxyAnswerEnded
        eval_time: 20m
        exp_alerts:
          - exp_labels: {severity: warning, job: loopproxy, model: other}
            exp_annotations:
              summary: A request to model other was cut or stopped and got no answer. The status page says why.
      - {alertname: LoopproxyTrip, eval_time: 11m}

  - name: retries that mostly fail, mostly work, or are too few to judge
    interval: 1m
    input_series:
      - {series: 'loopproxy_recoveries_total{job="failing", outcome="recovered"}', values: 0+1x30}
      - {series: 'loopproxy_recoveries_total{job="failing", outcome="looped"}', values: 0+9x30}
      - {series: 'loopproxy_recoveries_total{job="working", outcome="recovered"}', values: 0+1x30}
      - {series: 'loopproxy_recoveries_total{job="working", outcome="looped"}', values: 0+1x30}
      - {series: 'loopproxy_recoveries_total{job="few", outcome="recovered"}', values: 0+0x30}
      - {series: 'loopproxy_recoveries_total{job="few", outcome="looped"}', values: 0 3+0x29}
    alert_rule_test:
      - alertname: LoopproxyRecoveryFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: {severity: warning, job: failing}
            exp_annotations: {summary: Only 10% of the last hour's retries recovered. Consider a fallback model.}

  - name: requests that mostly fail, mostly work, or are too few to judge
    interval: 1m
    input_series:
      - {series: 'loopproxy_request_outcomes_total{job="failing", outcome="failed"}', values: 0+3x10}
      - {series: 'loopproxy_request_outcomes_total{job="failing", outcome="clean"}', values: 0+1x10}
      - {series: 'loopproxy_request_outcomes_total{job="working", outcome="failed"}', values: 0+1x10}
      - {series: 'loopproxy_request_outcomes_total{job="working", outcome="clean"}', values: 0+3x10}
      - {series: 'loopproxy_request_outcomes_total{job="few", outcome="failed"}', values: 0+0x6 1+0x3}
    alert_rule_test:
      - alertname: LoopproxyRequestsFailing
        eval_time: 10m
        exp_alerts:
          - exp_labels: {severity: critical, job: failing}
            exp_annotations: {summary: 75% of model calls are failing. The status page says why.}

  - name: shares of the traffic
    interval: 1m
    input_series:
      - {series: 'loopproxy_requests_total{job="bad"}', values: 0+100x30}
      - {series: 'loopproxy_upstream_errors_total{job="bad", kind="reset"}', values: 0+20x30}
      - {series: 'loopproxy_unguarded_total{job="bad", reason="encoding"}', values: 0+20x30}
      - {series: 'loopproxy_requests_total{job="good"}', values: 0+100x30}
      - {series: 'loopproxy_upstream_errors_total{job="good", kind="reset"}', values: 0+5x30}
      - {series: 'loopproxy_unguarded_total{job="good", reason="encoding"}', values: 0+5x30}
      - {series: 'loopproxy_unguarded_total{job="good", reason="non_streaming"}', values: 0+90x30}
    alert_rule_test:
      - {alertname: LoopproxyUpstreamErrors, eval_time: 5m}
      - alertname: LoopproxyUpstreamErrors
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: bad}
            exp_annotations: {summary: The upstream is failing more than once in ten requests.}
      - alertname: LoopproxyUnguarded
        eval_time: 15m
        exp_alerts:
          - exp_labels: {severity: warning, job: bad, reason: encoding}
            exp_annotations: {summary: "Traffic is being relayed unguarded (encoding), so loops in it are not cut."}

  - name: single events
    interval: 1m
    input_series:
      - {series: 'loopproxy_step_loops_total{job="loopproxy", instance="a", action="nudged"}', values: 0+0x4 1+0x25}
      - {series: 'loopproxy_faults_total{job="loopproxy", instance="a"}', values: 0+0x4 1+0x25}
      - {series: 'loopproxy_refused_requests_total{job="loopproxy", instance="a", reason="memory"}', values: 0+0x4 1+0x25}
      - {series: 'loopproxy_refused_requests_total{job="loopproxy", instance="b", reason="too_large"}', values: 0+1x30}
      - {series: 'loopproxy_unguarded_total{job="loopproxy", instance="c", reason="memory"}', values: 0+0x4 1+0x25}
    alert_rule_test:
      - alertname: LoopproxyStepLoop
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: info, job: loopproxy}
            exp_annotations: {summary: An agent is repeating the same steps. The log names its conversation.}
      - alertname: LoopproxyFault
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, job: loopproxy, instance: a}
            exp_annotations: {summary: a recovered from a panic. Its log has the stack.}
      - alertname: LoopproxyOutOfRequestMemory
        eval_time: 5m
        exp_alerts:
          - exp_labels: {severity: warning, job: loopproxy, instance: a}
            exp_annotations: {summary: "a is short of memory, and guards less or refuses requests. Raise both its memory limit and limits.total_request_bytes, or add a replica."}
          - exp_labels: {severity: warning, job: loopproxy, instance: c}
            exp_annotations: {summary: "c is short of memory, and guards less or refuses requests. Raise both its memory limit and limits.total_request_bytes, or add a replica."}
      - {alertname: LoopproxyStepLoop, eval_time: 16m}
      - {alertname: LoopproxyFault, eval_time: 16m}
      - {alertname: LoopproxyOutOfRequestMemory, eval_time: 16m}

  - name: states that last
    interval: 1m
    input_series:
      - {series: 'up{job="agents/loopproxy", instance="a"}', values: 1 0+0x9}
      - {series: 'up{job="database", instance="b"}', values: 0+0x10}
      - {series: 'loopproxy_config_last_reload_successful{job="loopproxy", instance="a"}', values: 1 0+0x6 1 1}
    alert_rule_test:
      - {alertname: LoopproxyDown, eval_time: 2m}
      - alertname: LoopproxyDown
        eval_time: 3m
        exp_alerts:
          - exp_labels: {severity: critical, job: agents/loopproxy, instance: a}
            exp_annotations: {summary: a cannot be scraped.}
      - alertname: LoopproxyReloadRefused
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: warning, job: loopproxy, instance: a}
            exp_annotations: {summary: a refused its new configuration and still runs the old one. Its log says why.}
      - {alertname: LoopproxyReloadRefused, eval_time: 8m}
