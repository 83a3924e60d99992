# For the Compose stack, where the proxy's service is named loopproxy and its
# metrics listener is on port 9787.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: loopproxy
    static_configs:
      - targets: ["loopproxy:9787"]
