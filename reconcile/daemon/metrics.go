package daemon

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/history"
)

// metrics counts what this process has done.
type metrics struct {
	registry                        *prometheus.Registry
	runs, skipped, writes, failures *prometheus.CounterVec
	paused                          *prometheus.CounterVec
	configValid                     prometheus.Gauge
}

func newMetrics(d *daemon) *metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(
		collectors.NewGoCollector(),
		collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		jobGauges{d},
	)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return promauto.With(registry).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	return &metrics{
		registry: registry,
		runs:     counter("reconcile_runs_total", "Runs that have ended.", "job", "status"),
		skipped:  counter("reconcile_runs_skipped_total", "Runs left out because the one before had not ended.", "job"),
		writes:   counter("reconcile_writes_total", "Rows to write, by what became of them.", "job", "table", "kind"),
		paused:   counter("reconcile_paused_seconds_total", "Time for which ended runs gave way.", "job", "reason"),
		failures: counter("reconcile_alert_failures_total", "Failed attempts to deliver an alert or a heartbeat.",
			"destination"),
		configValid: promauto.With(registry).NewGauge(prometheus.GaugeOpts{
			Name: "reconcile_config_last_reload_successful", Help: "1 unless the last reload was refused.",
		}),
	}
}

// configured starts counters at 0, so that their first rise shows.
func (m *metrics) configured(setup *setup) {
	m.configValid.Set(1)
	for name := range setup.Config.Alerts {
		m.failures.WithLabelValues(name)
	}
	for name := range setup.Config.Jobs {
		m.skipped.WithLabelValues(name)
		m.countPauses(name, &reconcile.Meter{})
		for _, status := range reconcile.Statuses {
			m.runs.WithLabelValues(name, string(status))
		}
	}
}

func (m *metrics) deliveryFailed(destination string) { m.failures.WithLabelValues(destination).Inc() }

func (m *metrics) countPauses(job string, meter *reconcile.Meter) {
	for _, reason := range dataset.PauseReasons {
		m.paused.WithLabelValues(job, reason).Add(meter.PausedFor(reason).Seconds())
	}
}

func (m *metrics) count(run history.Run) {
	m.runs.WithLabelValues(run.Job, string(run.Status)).Inc()
	for _, pair := range run.Pairs {
		m.countWrites(run.Job, pair.Name, pair.Writes)
	}
}

func (m *metrics) countWrites(job, table string, writes reconcile.Writes) {
	for _, c := range writeCounts(writes) {
		// A name that is not UTF-8 cannot be a label.
		if counter, err := m.writes.GetMetricWithLabelValues(job, table, c.Kind); err == nil {
			counter.Add(float64(c.Rows))
		}
	}
}

// startWrites starts a table's counters at 0, so that their first rise shows.
func (m *metrics) startWrites(job, table string) { m.countWrites(job, table, reconcile.Writes{}) }

// startWriteCounters starts those of the tables that are known without connecting. Others start as a run lists them.
func (d *daemon) startWriteCounters(ctx context.Context, setup *setup) {
	for name, j := range setup.Config.Jobs {
		if !setup.PairsTables(j) && j.ForEach == nil {
			d.metrics.startWrites(name, name)
		} else if standing, _ := d.store.Standing(ctx, name); standing.LastSuccess != nil {
			run, _ := d.store.Run(ctx, standing.LastSuccess.ID)
			for _, pair := range run.Pairs {
				d.metrics.startWrites(name, pair.Name)
			}
		}
	}
}

// jobGauges reads each job's state at the time of the scrape.
type jobGauges struct{ *daemon }

// Describe leaves the collector unchecked, as its series come and go with the configuration.
func (jobGauges) Describe(chan<- *prometheus.Desc) {}

// Collect implements [prometheus.Collector].
func (g jobGauges) Collect(out chan<- prometheus.Metric) {
	ctx := context.Background()
	gauges{out, nil}.flag("reconcile_state_healthy", "1 unless the state folder is lost or cannot be written.",
		g.checkState(ctx, false) == nil)
	statuses, err := g.jobStatuses(ctx)
	for _, status := range statuses {
		job := gauges{out, prometheus.Labels{"job": status.Name}}
		g.collectJob(job, status)
		var run history.Run
		if status.Last != nil && err == nil {
			run, err = g.withPairs(ctx, status.Last)
			collectPairs(out, run)
		}
		rule := g.setup.Load().rule(status.config)
		job.set("reconcile_drift_allowed", "The job's alert.above, in rows.", rule.Allowed(run.Counts))
		job.flag("reconcile_drift_exceeded", "1 if the last run left schema drift, or more than alert.above.",
			rule.Exceeded(run.Summaries()))
	}
	if err != nil {
		out <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
	}
}

func (g jobGauges) collectJob(job gauges, status jobStatus) {
	job.flag("reconcile_running", "1 while the job runs.", status.Running != nil)
	job.flag("reconcile_overdue", "1 while a scheduled run has not ended in time.", status.Overdue)
	for _, reason := range dataset.PauseReasons {
		gauges{job.out, prometheus.Labels{"job": status.Name, "reason": reason}}.flag("reconcile_paused",
			"1 while the job's run gives way.", status.Progress != nil && status.Progress.Paused == reason)
	}
	if last := status.Last; last != nil {
		job.flag("reconcile_last_run_failed", "1 if the last run ended in an error.", !last.Completed())
		job.set("reconcile_last_run_duration_seconds", "How long the last run took.", last.Duration().Seconds())
		job.time("reconcile_last_run_timestamp_seconds", "When the last run ended.", last.Finished)
	}
	since, usual := g.started, time.Duration(0)
	if success := status.LastSuccess; success != nil {
		since, usual = success.Finished, success.Duration()
		job.time("reconcile_last_success_timestamp_seconds", "When the last run without an error ended.", since)
		if !success.LastFull.IsZero() {
			job.time("reconcile_last_full_timestamp_seconds", "When the last pass over every row began.",
				success.LastFull)
		}
		scope := gauges{job.out, prometheus.Labels{"job": status.Name, "scope": string(success.Scope)}}
		scope.set("reconcile_scope", "1 for the scope of the last run without an error.", 1)
	}
	if schedule := status.schedule; schedule != nil {
		job.time("reconcile_next_run_timestamp_seconds", "When the next run is due.", status.NextRun)
		job.time("reconcile_stale_timestamp_seconds", "When two scheduled runs will have passed without a success.",
			schedule.Next(schedule.Next(since)).Add(usual))
	}
}

// collectPairs leaves out failures and set operations: they have no counts, and 0 would look like agreement.
func collectPairs(out chan<- prometheus.Metric, run history.Run) {
	for _, pair := range run.Pairs {
		if pair.Status == reconcile.StatusError || pair.Comparison != nil {
			continue
		}
		table := gauges{out, prometheus.Labels{"job": run.Job, "table": pair.Name}}
		table.set("reconcile_drift_remaining", "The drift that the last run left after writing.",
			float64(pair.Remaining))
		for _, c := range rowCounts(pair.Counts) {
			table.labels["kind"] = c.Kind
			table.set("reconcile_rows", "Rows in the last run, before any write.", float64(c.Rows))
		}
	}
}

// gauges emits values under one set of labels.
type gauges struct {
	out    chan<- prometheus.Metric
	labels prometheus.Labels
}

func (g gauges) set(name, help string, value float64) {
	g.out <- prometheus.MustNewConstMetric(prometheus.NewDesc(name, help, nil, g.labels), prometheus.GaugeValue, value)
}

func (g gauges) time(name, help string, t time.Time) { g.set(name, help, float64(t.UnixMilli())/1000) }

func (g gauges) flag(name, help string, set bool) {
	value := 0.0
	if set {
		value = 1
	}
	g.set(name, help, value)
}
