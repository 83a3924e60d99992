---
# Every key, in the spellings that people use.
Listen: "[::1]:9000"
metrics_listen: :9090
upstream: HTTPS://Gateway.test/DeepSeek/
messages_prefix: /anthropic/
allowed_hosts:
  - a.test, b.test
  - C.test
preset: [strict]
mode: off
allow_override: No
ending: error
sensitivity: LOW
guard_non_streaming: 0
capture_dir: C:\loop cuts
capture_max_bytes: 1.5e9
drain_timeout: 1h30m
fuses: {thinking_timeout: 0.0, reasoning_is_progress: on, max_thinking_tokens: 0x10000, max_thinking_chars: 90_000, unit_repeats: 4.0, hard_cap_chars: 2e6}
disabled_rules:
  reasoning: &rules [counter-loop, token-leak]
  text: *rules
  tool_args:
hold.max: 1.25s
hold:
  <<: {heartbeat: 5s, headers: 1s}
  headers: 45S
  max_bytes: 1.125GiB
recovery:
  max_retries: "2"
  first_event_timeout: 500ms
fallback:
  model: deepseek-ai/DeepSeek V4
  upstream: http://127.0.0.1:8000/v1
  key_env: OTHER_KEY
steps: {enabled: false, stop_after: 8}
sanitize: {enabled: FALSE}
limits:
  request_bytes: 10 mb
  total_request_bytes: 268435456
  event_bytes: 4Mi
  cache_bytes: 512kib
  client_timeout: 30s
  upstream_timeout: 1h
log: {level: DEBUG, format: json}
---
