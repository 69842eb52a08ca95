package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/alert"
	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/job"
	"github.com/reconcile/reconcile/reconcile/value"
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
	// only is [job.Review.Only].
	only map[string][]value.Cells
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
	req.options.Limit = 0 // The history picks its samples from all the rows, and a report applies its own limit.
	recording, err := r.store.Begin(ctx, name, req.trigger, req.options.DryRun, func() { r.logWait(name) })
	if r.state != nil && ctx.Err() == nil {
		if err != nil {
			r.state.noteRecording(ctx, err)
		}
		fault := r.state.checkState(ctx, false)
		req.options.AppendOnly = fault != nil || err != nil
		// Saving marks would fail, or make a lost folder again.
		req.options.Aside = req.options.AppendOnly
		// Even an append could undo an acceptance.
		req.options.DryRun = req.options.DryRun || errors.Is(fault, errAcceptancesLost)
	}
	if err != nil {
		run := history.Unrecorded(name, req.trigger, req.options.DryRun)
		var result *reconcile.Result
		if req.options.AppendOnly {
			result = r.execute(ctx, req)
		} else {
			result = job.Failed(name, fmt.Errorf("state folder: %w", err))
		}
		run.Conclude(ctx, result)
		return result, run
	}

	log.Info("run started", zap.Int64("run", recording.ID), zap.String("trigger", string(req.trigger)))
	var followErr error
	req.options.Concluded = func(result *reconcile.Result) {
		followErr = recording.Follow(context.WithoutCancel(ctx), result)
	}
	result := r.execute(ctx, req)
	err = recording.Finish(ctx, result)
	if err == nil && followErr != nil {
		log.Error("cannot remember the differences", zap.Error(followErr))
	}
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

// execute runs the job with its accepted differences. Without those it could overwrite them, so it does not run.
func (r *recorder) execute(ctx context.Context, req request) (result *reconcile.Result) {
	defer func() {
		if cause := recover(); cause != nil {
			r.log.Error("the job panicked", zap.String("job", req.job.Name), zap.Stack("stack"))
			result = job.Failed(req.job.Name, fmt.Errorf("internal error: %v", cause))
		}
	}()
	salt, accepted, err := r.store.Accepted(ctx, req.job.Name)
	if err != nil {
		return job.Failed(req.job.Name, fmt.Errorf("state folder: read the accepted differences: %w", err))
	}
	req.options.Review = &job.Review{Salt: salt, Accepted: accepted, Only: req.only}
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
	outcome.Keys = map[string]reconcile.KeySamples{}
	for _, pair := range result.Pairs {
		outcome.Pairs = append(outcome.Pairs, pair.Shareable())
		outcome.Keys[pair.Name] = pair.KeySamples()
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
