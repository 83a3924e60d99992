# loopproxy with Prometheus and Grafana: docker compose -f deploy/compose.yaml up -d
# Nothing here asks for a password, so every port is published on loopback only.
name: loopproxy

services:
  loopproxy:
    image: loopproxy:local
    pull_policy: build
    build:
      context: ..
      dockerfile: deploy/Dockerfile
      args: [GOPROXY]
    ports: ["127.0.0.1:8787:8787"]
    environment:
      LOOPPROXY_LIMITS_TOTAL_REQUEST_BYTES: 256MiB # a quarter of mem_limit; raise them together
    mem_limit: 1g
    stop_grace_period: 330s # longer than drain_timeout
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]

  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes:
      - ./prometheus:/etc/prometheus:ro
      - prometheus-data:/prometheus
    restart: unless-stopped

  grafana:
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      # Anyone may view, and nobody can log in with the default password.
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_AUTH_BASIC_ENABLED: "false"
      GF_AUTH_DISABLE_LOGIN_FORM: "true"
      GF_ANALYTICS_REPORTING_ENABLED: "false"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /var/lib/grafana/dashboards/loopproxy.json
    volumes:
      - ./grafana/provisioning:/etc/grafana/provisioning:ro
      - ./grafana/dashboards:/var/lib/grafana/dashboards:ro
    depends_on: [prometheus]
    restart: unless-stopped

volumes:
  prometheus-data:
