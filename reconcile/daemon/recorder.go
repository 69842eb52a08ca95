package daemon

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/alert"
	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/job"
)

// How long alerts that are still on their way may hold up the end of the process.
const (
	manualGrace = 10 * time.Second
	stopGrace   = 3 * time.Second
)

// recorder runs jobs with all that surrounds a run: the job's lock, the history and the alerts.
type recorder struct {
	store    *history.Store
	notifier *alert.Notifier
	log      *zap.Logger
}

// request is one run to make.
type request struct {
	*setup
	job     *config.Job
	options job.Options
	trigger history.Trigger
	// silent leaves the destinations, and the memory of what they were told, alone.
	silent bool
}

// run returns the result, which the caller closes, and its record.
func (r *recorder) run(ctx context.Context, req request) (*reconcile.Result, history.Run) {
	name := req.job.Name
	log := r.log.With(zap.String("job", name))
	recording, err := r.store.Begin(ctx, name, req.trigger, req.options.DryRun, func() {
		log.Warn("waiting for this job's run in another process to end")
	})
	if err != nil {
		result := job.Failed(name, fmt.Errorf("state folder: %w", err))
		run := history.Run{Job: name, Trigger: req.trigger, Started: time.Now()}
		run.Conclude(ctx, result)
		r.announce(req, run, result)
		return result, run
	}

	log.Info("run started", zap.Int64("run", recording.ID), zap.String("trigger", string(req.trigger)))
	result := execute(ctx, req, log)
	if err := recording.Finish(ctx, result); err != nil {
		log.Error("cannot write the history", zap.Error(err))
	}
	r.announce(req, recording.Run, result)
	if retention := *cmp.Or(req.Config.Retention, new(config.DefaultRetention)); retention > 0 {
		if err := r.store.Prune(context.WithoutCancel(ctx), time.Now().Add(-retention)); err != nil {
			log.Error("cannot prune the history", zap.Error(err))
		}
	}
	return result, recording.Run
}

func execute(ctx context.Context, req request, log *zap.Logger) (result *reconcile.Result) {
	defer func() {
		if cause := recover(); cause != nil {
			log.Error("the job panicked", zap.Stack("stack"))
			result = job.Failed(req.job.Name, fmt.Errorf("internal error: %v", cause))
		}
	}()
	req.options.Limit = 0 // The history picks its samples from all the rows, and a report applies its own limit.
	return req.Run(ctx, req.job, req.options)
}

func (r *recorder) announce(req request, run history.Run, result *reconcile.Result) {
	if req.silent || run.Status == history.Interrupted {
		return
	}
	outcome := alert.Run{Job: run.Job, ID: run.ID, Started: run.Started, LeftOut: run.LeftOut, URL: req.link(run.ID)}
	outcome.InFlight = map[string][]uint32{}
	for _, pair := range result.Pairs {
		outcome.Pairs = append(outcome.Pairs, pair.Shareable())
		outcome.InFlight[pair.Name] = pair.InFlightSample
	}
	r.notifier.Notify(req.rule(req.job), outcome)
	if req.job.Heartbeat != "" && run.Completed() {
		r.notifier.Heartbeat(run.Job, req.job.Heartbeat.Reveal())
	}
}

func (r *recorder) close(grace time.Duration) {
	r.notifier.Close(grace)
	if err := r.store.Close(); err != nil {
		r.log.Error("cannot close the history", zap.Error(err))
	}
}

// Manual runs jobs on request as the daemon runs them on schedule, and may do so beside one.
type Manual struct {
	recorder recorder
	setup    *setup
}

// OpenManual opens the state folder of the runner's configuration.
func OpenManual(ctx context.Context, jobs *job.Runner, log *zap.Logger) (*Manual, error) {
	setup, err := newSetup(jobs)
	if err != nil {
		return nil, err
	}
	store, err := history.Open(ctx, string(jobs.Config.State))
	if err != nil {
		return nil, err
	}
	return &Manual{recorder{store, alert.NewNotifier(store, log, func(string) {}), log}, setup}, nil
}

// Run is [job.Runner.Run] with history and alerts. It first waits for any other
// run of the job to end. A dry run is recorded, but alerts nobody.
func (m *Manual) Run(ctx context.Context, j *config.Job, options job.Options) *reconcile.Result {
	result, _ := m.recorder.run(ctx, request{m.setup, j, options, history.Manual, options.DryRun})
	return result
}

// Close waits a short while for the alerts to be delivered.
func (m *Manual) Close() { m.recorder.close(manualGrace) }
