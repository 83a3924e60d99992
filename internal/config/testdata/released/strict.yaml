listen: :8080  # flag --listen
metrics_listen: ""
upstream: https://gateway.test/api/v3  # flag --upstream
messages_prefix: ""                    # variable LOOPPROXY_MESSAGES_PREFIX
allowed_hosts: ["a.test", "::1"]       # variable LOOPPROXY_ALLOWED_HOSTS
preset: strict                         # flag --preset
mode: "off"                            # flag --mode
allow_override: true
ending: notice
sensitivity: normal
guard_non_streaming: true
capture_dir: ""
capture_max_bytes: 100MiB
drain_timeout: 5m
fuses:
  thinking_timeout: 1.234s      # variable DSH_THINKING_ONLY_MS
  reasoning_is_progress: false  # variable DSH_THINKING_ONLY_MS
  # max_thinking_tokens: 131072
  max_thinking_chars: 80000  # preset strict
  unit_repeats: 3            # preset strict
  hard_cap_chars: 200000     # preset strict
disabled_rules:
  reasoning: []
  text: []
  tool_args: []
hold:
  max: 1m30s           # variable LOOPPROXY_HOLD_MAX
  max_bytes: 1500000B  # variable LOOPPROXY_HOLD_MAX_BYTES
  heartbeat: 10s
  headers: 30s
recovery:
  max_retries: 3
  first_event_timeout: 2m
fallback:
  model: "deepseek/v4: #1"  # variable LOOPPROXY_FALLBACK_MODEL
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
