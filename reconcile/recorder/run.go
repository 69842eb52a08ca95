package recorder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"go.uber.org/zap"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/job"
)

// Request is one run to record.
type Request struct {
	Job     *config.Job
	Options job.Options
	Trigger history.Trigger
	// Silent leaves the destinations, and the memory of what they were told, alone.
	Silent bool
	// State, if set, lets the job audit and append while the state folder is unsound. Without it, a run that cannot be
	// recorded fails.
	State StateMonitor
	// Ended, if set, is given each attempt as it ends.
	Ended func(history.Run, *reconcile.Result)
}

// StateMonitor follows the health of the state folder, and tells of its faults.
type StateMonitor interface {
	// Check returns why the folder cannot be relied on, or nil.
	Check(ctx context.Context) error
	// NoteRecording takes the outcome of an attempt to record a run.
	NoteRecording(ctx context.Context, err error)
}

// ErrAcceptancesLost is a fault of the state folder under which a job writes nothing, since even an append could undo
// an acceptance.
var ErrAcceptancesLost = errors.New("its history has been replaced by one without the accepted differences; " +
	"accept them again, then send the daemon SIGHUP")

// maxRetryDelay is where the doubling of a job's retry_delay ends.
const maxRetryDelay = 10 * time.Minute

// Record makes a run once any other of the job has ended, and the job's retries while it fails. It announces and
// returns the last of them: the result, which the caller closes, and its record.
func (r *Recorder) Record(ctx context.Context, req Request) (*reconcile.Result, history.Run) {
	log := r.log.With(zap.String("job", req.Job.Name))
	delay := cmp.Or(req.Job.RetryDelay, config.DefaultRetryDelay)
	for retries := req.Job.Retries; ; retries-- {
		result, run := r.attempt(ctx, req, log)
		if req.Ended != nil {
			req.Ended(run, result)
		}
		// A script that has been printed in part cannot be started again.
		if retries > 0 && run.Status == reconcile.StatusError && req.Options.Script == nil {
			log.Warn("run failed; trying again", zap.Int64("run", run.ID), zap.Duration("in", delay),
				zap.Int64("rows_written", run.Writes.Written()))
			if work.Sleep(ctx, delay) == nil {
				result.Close()
				req.Trigger, delay = history.Retry, max(delay, min(2*delay, maxRetryDelay))
				continue
			}
		}
		if !req.Silent && run.Status != history.Interrupted {
			r.announce(req.Job, run, result)
		}
		return result, run
	}
}

// attempt runs the job once, and records that. The ID of a run that could not be recorded is 0.
func (r *Recorder) attempt(ctx context.Context, req Request, log *zap.Logger) (*reconcile.Result, history.Run) {
	name, options := req.Job.Name, req.Options
	options.Limit = 0 // The history picks its samples from all the rows, and a report applies its own limit.
	recording, err := r.Store.Begin(ctx, name, req.Trigger, options.DryRun, func() { r.logWait(name) })
	if req.State != nil && ctx.Err() == nil {
		options = restrict(ctx, options, req.State, err)
	}
	if err != nil {
		run := history.Unrecorded(name, req.Trigger, options.DryRun)
		result := job.Failed(name, fmt.Errorf("state folder: %w", err))
		if options.AppendOnly {
			result = r.execute(ctx, req.Job, options, nil)
		}
		run.Conclude(ctx, result)
		return result, run
	}

	log.Info("run started", zap.Int64("run", recording.ID), zap.String("trigger", string(req.Trigger)))
	var rememberErr error
	options.Concluded = func(result *reconcile.Result) {
		rememberErr = recording.RememberDifferences(context.WithoutCancel(ctx), result)
	}
	result := r.execute(ctx, req.Job, options, nil)
	err = recording.Finish(ctx, result)
	if req.State != nil {
		req.State.NoteRecording(ctx, err)
	} else if err != nil {
		log.Error("cannot write the history", zap.Error(err))
	}
	if err != nil {
		recording.ID = 0
		return result, recording.Run
	}
	if rememberErr != nil {
		log.Error("cannot remember the differences", zap.Error(rememberErr))
	}
	r.prune(context.WithoutCancel(ctx))
	return result, recording.Run
}

// restrict keeps a run from updating and deleting while the state folder is unsound. notBegun is why the run's start
// could not be recorded, or nil.
func restrict(ctx context.Context, options job.Options, state StateMonitor, notBegun error) job.Options {
	if notBegun != nil {
		state.NoteRecording(ctx, notBegun)
	}
	fault := state.Check(ctx)
	options.AppendOnly = fault != nil || notBegun != nil
	options.Aside = options.AppendOnly // Saving marks would fail, or make a lost folder again.
	options.DryRun = options.DryRun || errors.Is(fault, ErrAcceptancesLost)
	return options
}

func (r *Recorder) prune(ctx context.Context) {
	retention := *cmp.Or(r.Config.Retention, new(config.DefaultRetention))
	if retention == 0 {
		return
	}
	if err := r.Store.Prune(ctx, time.Now().Add(-retention)); err != nil {
		r.log.Error("cannot prune the history", zap.Error(err))
	}
}

func (r *Recorder) logWait(name string) {
	r.log.Warn("waiting for this job's run in another process to end", zap.String("job", name))
}
