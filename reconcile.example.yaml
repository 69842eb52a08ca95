# yaml-language-server: $schema=docs/reconcile.schema.json
#
# Copy this file to reconcile.yaml, edit it, and try it with "reconcile check".
# ${NAME} reads the environment. Relative paths start at this file's folder.
# Every key is described in docs/configuration.md.

state: ./state                    # history, alert memory and undo scripts
listen: 127.0.0.1:9464            # the daemon's dashboard, /metrics and /healthz
# token: "${RECONCILE_TOKEN}"     # needed to listen on any address but loopback
retention: 90d                    # how long the history keeps a run

connections:
  shop:
    url: postgres://reconcile@db1.example.com/shop
    password_file: /run/secrets/shop
    max_connections: 4
    max_lag: 1m                   # a replica further behind is an error, not drift
    max_load: 20                  # pause while more sessions than this are active
  warehouse:
    url: mysql://reconcile@db2.example.com/warehouse
    password_file: /run/secrets/warehouse   # or password: "${WAREHOUSE_PASSWORD}"
    timezone: UTC                 # the zone of its DATETIME columns

datasets:
  crm:
    from: exports/crm.csv
    map: {firstName: first_name}
    types: {zip: text}
    date_format: DD/MM/YYYY
  paid_orders:
    from: shop
    query: select id, total from orders where status = 'paid'

alerts:
  ops:
    webhook: https://alerts.example.com/reconcile
  # chat:
  #   notify: "${SLACK_URL}"      # the URL from Slack, Teams or PagerDuty; see docs/alerts.md

jobs:
  # Every night, append the orders that the warehouse lacks. Tell ops of what is left.
  orders:
    schedule: "30 2 * * *"
    timezone: Europe/Berlin
    timeout: 2h
    source: shop#public.orders
    target: warehouse#orders
    ignore: [synced_at]
    rules:
      total: {tolerance: 0.01}
      email: {mask: true}         # its values appear in no output
    write: {if_exists: append}    # without this line the job only audits
    alert: {to: [ops], repeat: 24h}
    # heartbeat: "${HEARTBEAT_URL}"   # called after each completed run

  # Every ten minutes, audit a query against a table.
  invoices:
    schedule: "@every 10m"
    source: paid_orders
    target: warehouse#invoices
    key: [id]
    columns: [id, total]
    settle: 30s                   # rows on their way for less than this are not drift
    fail_on: [missing, changed]
    alert: {to: [ops], above: 10}

  # With no schedule, this runs only by "reconcile run migration". With no #table, it pairs all the tables.
  migration:
    source: shop
    target: warehouse
    tables: ["*", "!audit_*"]
    overrides:
      events: {key: [uid], where: "kind <> 'debug'"}
    out: migration.html

  # Merge two views of the customers. Where they disagree, the first wins.
  customers:
    schedule: "@daily"
    compare:
      datasets: [crm, exports/billing.json]
      mode: merge
      on: customer_id
      out: customers.parquet
      conflicts: conflicts.json
