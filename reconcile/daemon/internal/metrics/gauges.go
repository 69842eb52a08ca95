package metrics

import (
	"context"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/daemon/internal/scheduler"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/wording"
)

// jobGauges reads each job's state at the time of the scrape.
type jobGauges struct {
	*scheduler.Scheduler
	started time.Time
}

// Describe leaves the collector unchecked, as its series come and go with the configuration.
func (jobGauges) Describe(chan<- *prometheus.Desc) {}

// Collect implements [prometheus.Collector].
func (g jobGauges) Collect(out chan<- prometheus.Metric) {
	ctx := context.Background()
	gauges{out, nil}.flag("reconcile_state_healthy", "1 unless the state folder is lost or cannot be written.",
		g.State.Check(ctx) == nil)
	statuses, err := g.Statuses(ctx)
	for _, status := range statuses {
		job := gauges{out, prometheus.Labels{"job": status.Name}}
		g.collectJob(job, status)
		var run history.Run
		if status.Last != nil && err == nil {
			run, err = g.WithPairs(ctx, status.Last)
			collectPairs(out, run)
		}
		rule := g.Current().Rule(status.Config)
		job.set("reconcile_drift_allowed", "The job's alert.above, in rows.", rule.Allowed(run.Counts))
		job.flag("reconcile_drift_exceeded", "1 if the last run left schema drift, or more than alert.above.",
			rule.Exceeded(run.Summaries()))
	}
	if err != nil {
		out <- prometheus.NewInvalidMetric(prometheus.NewInvalidDesc(err), err)
	}
}

func (g jobGauges) collectJob(job gauges, status scheduler.JobStatus) {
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
	if schedule := status.Cron; schedule != nil {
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
		for _, c := range wording.RowCounts(pair.Counts) {
			if c.Kind == reconcile.Changed.String() && !wording.ShowsChanged(pair.Scope, c.Rows) {
				continue
			}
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
