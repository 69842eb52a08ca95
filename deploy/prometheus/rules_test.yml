rule_files: [rules.yml]

tests:
  - name: drift counts over all tables, above the job's allowance
    interval: 1m
    input_series:
      - {series: 'reconcile_drift_remaining{instance="a", job="shop", table="orders"}', values: 3 3 0}
      - {series: 'reconcile_drift_remaining{instance="a", job="shop", table="items"}', values: 2 4 0}
      - {series: 'reconcile_drift_exceeded{instance="a", job="shop"}', values: 0 1 0}
    alert_rule_test:
      - {alertname: ReconcileDrift, eval_time: 0m}
      - alertname: ReconcileDrift
        eval_time: 1m
        exp_alerts:
          - exp_labels: {instance: a, job: shop, severity: warning}
            exp_annotations: {summary: shop left drift of 7}
      - {alertname: ReconcileDrift, eval_time: 2m}

  - name: a job fails, then goes stale
    interval: 1m
    input_series:
      - {series: 'reconcile_last_run_failed{job="shop"}', values: 0 1+0x40}
      - {series: 'reconcile_stale_timestamp_seconds{job="shop"}', values: 600+0x40}
      - {series: 'reconcile_stale_timestamp_seconds{job="healthy"}', values: 120+60x40}
    alert_rule_test:
      - {alertname: ReconcileRunFailed, eval_time: 0m}
      - alertname: ReconcileRunFailed
        eval_time: 1m
        exp_alerts:
          - exp_labels: {job: shop, severity: critical}
            exp_annotations: {summary: The last run of shop failed}
      - {alertname: ReconcileJobStale, eval_time: 15m}
      - alertname: ReconcileJobStale
        eval_time: 30m
        exp_alerts:
          - exp_labels: {job: shop, severity: critical}
            exp_annotations: {summary: shop has gone two scheduled runs without a success}

  - name: the daemon is in trouble
    interval: 1m
    input_series:
      - {series: 'up{instance="a", job="reconcile"}', values: 1 0+0x10}
      - {series: 'reconcile_alert_failures_total{destination="ops"}', values: 0 0 1+1x10}
      - {series: 'reconcile_config_last_reload_successful{instance="b"}', values: 1 0+0x10}
      - {series: 'reconcile_state_healthy{instance="b"}', values: 1 0}
      - {series: 'reconcile_overdue{job="shop"}', values: 0 1}
    alert_rule_test:
      - {alertname: ReconcileStateUnusable, eval_time: 0m}
      - alertname: ReconcileStateUnusable
        eval_time: 1m
        exp_alerts:
          - exp_labels: {instance: b, severity: critical}
            exp_annotations: {summary: The daemon at b cannot use its state folder}
      - {alertname: ReconcileJobOverdue, eval_time: 0m}
      - alertname: ReconcileJobOverdue
        eval_time: 1m
        exp_alerts:
          - exp_labels: {job: shop, severity: critical}
            exp_annotations: {summary: A run of shop has not ended in time}
      - {alertname: ReconcileDown, eval_time: 3m}
      - alertname: ReconcileDown
        eval_time: 10m
        exp_alerts:
          - exp_labels: {instance: a, job: reconcile, severity: critical}
            exp_annotations: {summary: The daemon at a does not answer}
      - {alertname: ReconcileAlertsFailing, eval_time: 1m}
      - alertname: ReconcileAlertsFailing
        eval_time: 10m
        exp_alerts:
          - exp_labels: {destination: ops, severity: warning}
            exp_annotations: {summary: Deliveries to ops have failed}
      - alertname: ReconcileReloadFailed
        eval_time: 10m
        exp_alerts:
          - exp_labels: {instance: b, severity: warning}
            exp_annotations: {summary: The daemon at b refused its new configuration}
