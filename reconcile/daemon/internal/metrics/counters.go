package metrics

import (
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"go.uber.org/zap"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/daemon/internal/scheduler"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/recorder"
	"github.com/reconcile/reconcile/reconcile/wording"
)

// Counters counts what this process has done. It is a [scheduler.Observer].
type Counters struct {
	registry                                *prometheus.Registry
	runs, skipped, writes, paused, failures *prometheus.CounterVec
	configValid                             prometheus.Gauge
}

// New returns counters that have no series yet.
func New() *Counters {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector())
	registry.MustRegister(collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return promauto.With(registry).NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	return &Counters{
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

// Handler serves the counters, with the gauges of a scheduler's jobs and of the state folder. Call it once.
func (c *Counters) Handler(jobs *scheduler.Scheduler, log *zap.Logger) http.Handler {
	c.registry.MustRegister(jobGauges{jobs, time.Now()})
	return promhttp.HandlerFor(c.registry, promhttp.HandlerOpts{
		ErrorHandling: promhttp.ContinueOnError, ErrorLog: zap.NewStdLog(log),
	})
}

// Configured starts the counters of a new configuration at 0, so that their first rise shows.
func (c *Counters) Configured(ctx context.Context, current *recorder.Recorder) {
	c.configValid.Set(1)
	for name := range current.Config.Alerts {
		c.failures.WithLabelValues(name)
	}
	for name, j := range current.Config.Jobs {
		c.skipped.WithLabelValues(name)
		c.Paused(name, &reconcile.Meter{})
		for _, status := range reconcile.Statuses {
			c.runs.WithLabelValues(name, string(status))
		}
		for _, table := range knownTables(ctx, current, j) {
			c.Paired(name, table)
		}
	}
}

// knownTables names the pairs of a job that are known without connecting.
func knownTables(ctx context.Context, current *recorder.Recorder, j *config.Job) (names []string) {
	if !current.Runner.PairsTables(j) && j.ForEach == nil {
		return []string{j.Name}
	}
	if standing, _ := current.Store.Standing(ctx, j.Name); standing.LastSuccess != nil {
		names, _ = current.Store.PairNames(ctx, standing.LastSuccess.ID)
	}
	return names
}

// ReloadRefused notes that the configuration in force is not the file's.
func (c *Counters) ReloadRefused() { c.configValid.Set(0) }

// DeliveryFailed counts a failed attempt to deliver an alert or a heartbeat.
func (c *Counters) DeliveryFailed(destination string) { c.failures.WithLabelValues(destination).Inc() }

// Skipped counts a run that was left out.
func (c *Counters) Skipped(job string) { c.skipped.WithLabelValues(job).Inc() }

// Paired starts a table's counters at 0.
func (c *Counters) Paired(job, table string) { c.countWrites(job, table, reconcile.Writes{}) }

// Paused adds the time for which a run gave way.
func (c *Counters) Paused(job string, meter *reconcile.Meter) {
	for _, reason := range dataset.PauseReasons {
		c.paused.WithLabelValues(job, reason).Add(meter.PausedFor(reason).Seconds())
	}
}

// Ended counts a run and its writes.
func (c *Counters) Ended(run history.Run) {
	c.runs.WithLabelValues(run.Job, string(run.Status)).Inc()
	for _, pair := range run.Pairs {
		c.countWrites(run.Job, pair.Name, pair.Writes)
	}
}

func (c *Counters) countWrites(job, table string, writes reconcile.Writes) {
	for _, count := range wording.WriteCounts(writes) {
		// A name that is not UTF-8 cannot be a label.
		if counter, err := c.writes.GetMetricWithLabelValues(job, table, count.Kind); err == nil {
			counter.Add(float64(count.Rows))
		}
	}
}
