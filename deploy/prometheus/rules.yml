groups:
  - name: reconcile
    rules:
      - alert: ReconcileDrift
        expr: sum by (instance, job) (reconcile_drift_remaining) and on (instance, job) reconcile_drift_exceeded == 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.job }} left drift of {{ $value }}"

      - alert: ReconcileRunFailed
        expr: reconcile_last_run_failed == 1
        labels: {severity: critical}
        annotations:
          summary: "The last run of {{ $labels.job }} failed"

      - alert: ReconcileJobStale
        expr: time() > reconcile_stale_timestamp_seconds
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.job }} has gone two scheduled runs without a success"

      - alert: ReconcileJobOverdue
        expr: reconcile_overdue == 1
        labels: {severity: critical}
        annotations:
          summary: "A run of {{ $labels.job }} has not ended in time"

      - alert: ReconcileStateUnusable
        expr: reconcile_state_healthy == 0
        labels: {severity: critical}
        annotations:
          summary: "The daemon at {{ $labels.instance }} cannot use its state folder"

      - alert: ReconcileDown
        expr: up{job="reconcile"} == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "The daemon at {{ $labels.instance }} does not answer"

      - alert: ReconcileAlertsFailing
        expr: increase(reconcile_alert_failures_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Deliveries to {{ $labels.destination }} have failed"

      - alert: ReconcileReloadFailed
        expr: reconcile_config_last_reload_successful == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "The daemon at {{ $labels.instance }} refused its new configuration"
