rule_files: [rules.yml]

scrape_configs:
  - job_name: reconcile
    # Keeps reconcile's own job label, which would otherwise become exported_job.
    honor_labels: true
    # With a token: authorization: {credentials_file: /etc/prometheus/reconcile-token}
    static_configs:
      - targets: ["127.0.0.1:9464"]
