# Each target is one `roce analyze -i INTERFACE --metrics ADDRESS:9791`.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files:
  - alerts.yml
scrape_configs:
  - job_name: roce
    static_configs:
      - targets: ["127.0.0.1:9791"]
