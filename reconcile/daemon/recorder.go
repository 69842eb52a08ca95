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
	// state is nil outside a daemon. A run that cannot be recorded then fails.
	state stateKeeper
}

// stateKeeper follows the health of the state folder, and tells of its faults.
type stateKeeper interface {
	checkState(ctx context.Context, renew bool) error
	noteRecording(ctx context.Context, err error)
}

// request is one run to make.
type request struct {
	*setup
	job     *config.Job
	options job.Options
	trigger history.Trigger
	// silent leaves the destinations, and the memory of what they were told, alone.
	silent bool
	// ended, if set, is given each attempt as it ends.
	ended func(history.Run, *reconcile.Result)
}

// maxRetryDelay is where the doubling of a job's retry_delay ends.
const maxRetryDelay = 10 * time.Minute

// run makes a run, and the job's retries while it fails. It announces and returns the last of them: the result, which
// the caller closes, and its record.
func (r *recorder) run(ctx context.Context, req request) (*reconcile.Result, history.Run) {
	log := r.log.With(zap.String("job", req.job.Name))
	delay := cmp.Or(req.job.RetryDelay, config.DefaultRetryDelay)
	for retries := req.job.Retries; ; retries-- {
		result, run := r.attempt(ctx, req, log)
		if req.ended != nil {
			req.ended(run, result)
		}
		// A script that has been printed in part cannot be started again.
		again := retries > 0 && run.Status == reconcile.StatusError && req.options.Script == nil
		if again {
			log.Warn("run failed; trying again", zap.Int64("run", run.ID), zap.Duration("in", delay),
				zap.Int64("rows_written", run.Writes.Written()))
			if sleep(ctx, delay) {
				result.Close()
				req.trigger, delay = history.Retry, max(delay, min(2*delay, maxRetryDelay))
				continue
			}
		}
		r.announce(req, run, result)
		return result, run
	}
}

// attempt runs the job once, and records that. The ID of a run that could not be recorded is 0.
func (r *recorder) attempt(ctx context.Context, req request, log *zap.Logger) (*reconcile.Result, history.Run) {
	name := req.job.Name
	recording, err := r.store.Begin(ctx, name, req.trigger, req.options.DryRun, func() { r.logWait(name) })
	if r.state != nil && ctx.Err() == nil {
		if err != nil {
			r.state.noteRecording(ctx, err)
		}
		req.options.AppendOnly = r.state.checkState(ctx, false) != nil || err != nil
		req.options.Aside = req.options.AppendOnly // Saving its marks would fail, or make a lost folder again.
	}
	if err != nil {
		run, result := history.Unrecorded(name, req.trigger, req.options.DryRun), (*reconcile.Result)(nil)
		if req.options.AppendOnly {
			result = execute(ctx, req, log)
		} else {
			result = job.Failed(name, fmt.Errorf("state folder: %w", err))
		}
		run.Conclude(ctx, result)
		return result, run
	}

	log.Info("run started", zap.Int64("run", recording.ID), zap.String("trigger", string(req.trigger)))
	result := execute(ctx, req, log)
	err = recording.Finish(ctx, result)
	if r.state != nil {
		r.state.noteRecording(ctx, err)
	} else if err != nil {
		log.Error("cannot write the history", zap.Error(err))
	}
	if err != nil {
		recording.ID = 0
	} else if retention := *cmp.Or(req.Config.Retention, new(config.DefaultRetention)); retention > 0 {
		if err := r.store.Prune(context.WithoutCancel(ctx), time.Now().Add(-retention)); err != nil {
			log.Error("cannot prune the history", zap.Error(err))
		}
	}
	return result, recording.Run
}

func (r *recorder) logWait(name string) {
	r.log.Warn("waiting for this job's run in another process to end", zap.String("job", name))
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
	outcome := alert.Run{Job: run.Job, ID: run.ID, Started: run.Started, LeftOut: run.LeftOut}
	if run.ID != 0 {
		outcome.URL = req.link(runPath(run.ID))
	}
	outcome.InFlight = map[string][]uint32{}
	for _, pair := range result.Pairs {
		outcome.Pairs = append(outcome.Pairs, pair.Shareable())
		outcome.InFlight[pair.Name] = pair.InFlightSample
	}
	outcome.Commands = req.commands(req.job, run)
	r.notifier.Notify(req.rule(req.job), outcome)
	if err := req.Config.Unset(config.InHeartbeats, run.Job); err != nil {
		r.log.Error("no heartbeat is sent", zap.String("job", run.Job), zap.Error(err))
	} else if req.job.Heartbeat != "" && run.Completed() {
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
	return &Manual{recorder{store: store, notifier: alert.NewNotifier(store, log, func(string) {}), log: log}, setup}, nil
}

// Run is [job.Runner.Run] with history and alerts. It first waits for any other
// run of the job to end. A dry run is recorded, but alerts nobody.
func (m *Manual) Run(ctx context.Context, j *config.Job, options job.Options) *reconcile.Result {
	result, _ := m.recorder.run(ctx, request{
		setup: m.setup, job: j, options: options, trigger: history.Manual, silent: options.DryRun,
	})
	return result
}

// RunAside runs a variant of a job, such as one with other flags. It is not recorded and alerts nobody. If it may
// write, it waits for the job's other runs, and they for it.
func (m *Manual) RunAside(ctx context.Context, j *config.Job, options job.Options) *reconcile.Result {
	if j.Write != nil && !options.DryRun && options.Script == nil {
		unlock, err := m.recorder.store.LockJob(ctx, j.Name, func() { m.recorder.logWait(j.Name) })
		if err != nil {
			return job.Failed(j.Name, err)
		}
		defer unlock()
	}
	return m.setup.Run(ctx, j, options)
}

// Close waits a short while for the alerts to be delivered.
func (m *Manual) Close() { m.recorder.close(manualGrace) }
