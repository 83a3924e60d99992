listen: 127.0.0.1:8787
metrics_listen: ""
upstream: https://api.deepseek.com
messages_prefix: auto
allowed_hosts: []
preset: default
mode: enforce
allow_override: true
ending: notice
sensitivity: normal
guard_non_streaming: true
capture_dir: ""
capture_max_bytes: 100MiB
drain_timeout: 5m
fuses:
  # thinking_timeout: 45s
  # reasoning_is_progress: true
  # max_thinking_tokens: 131072
  # max_thinking_chars: 0
  # unit_repeats: 0
  # hard_cap_chars: 1000000
disabled_rules:
  reasoning: []
  text: []
  tool_args: []
hold:
  max: 20s
  max_bytes: 8MiB
  heartbeat: 10s
  headers: 30s
recovery:
  max_retries: 3
  first_event_timeout: 2m
fallback:
  model: ""
  upstream: ""
  key_env: LOOPPROXY_FALLBACK_KEY
steps:
  enabled: true
  stop_after: 0
sanitize:
  enabled: true
limits:
  request_bytes: 64MiB
  total_request_bytes: 1GiB
  event_bytes: 32MiB
  cache_bytes: 32MiB
  client_timeout: 1m
  upstream_timeout: 15m
log:
  level: info
  format: auto
