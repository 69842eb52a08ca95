package recorder

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"go.uber.org/zap"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/alert"
	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/job"
)

// commandGrace is how long a command waits for its alerts to be delivered.
const commandGrace = 10 * time.Second

// OpenToRun is [Open] for a command that is about to run jobs with their alerts, as from cron. It fails if the state
// folder takes no more data. It tells the destinations once of a folder that cannot be used, and again once it can.
func OpenToRun(ctx context.Context, runner *job.Runner, log *zap.Logger) (*Recorder, error) {
	cfg := runner.Config
	destinations, err := Destinations(cfg)
	if err != nil {
		return nil, err
	}
	r, err := Open(ctx, runner, log, nil)
	if err == nil {
		if err = r.Store.Check(); err != nil {
			r.Close()
			r, err = nil, fmt.Errorf("state folder %s: %w", cfg.State, err)
		}
	}
	problem := alert.Problem{Kind: alert.Resolved, Since: time.Now(), Message: string(cfg.State) + " is in use again."}
	switch {
	case ctx.Err() != nil, errors.Is(err, fs.ErrPermission): // Someone's wrong account is no fault of the folder.
		return r, err
	case err != nil:
		problem.Kind, problem.Message = alert.State, fmt.Sprintf(`"reconcile run" runs no job: %v.`, err)
	}
	notifier := alert.NewNotifier(history.NewReservedMemory(string(cfg.State)), log, nil)
	notifier.NotifyProblem(stateRule(cfg, destinations), problem)
	notifier.Close(commandGrace)
	return r, err
}

// Run is [job.Runner.Run] with history and alerts, for a command. A dry run is recorded, but alerts nobody.
func (r *Recorder) Run(ctx context.Context, j *config.Job, options job.Options) *reconcile.Result {
	result, _ := r.Record(ctx, Request{Job: j, Options: options, Trigger: history.Manual, Silent: options.DryRun})
	return result
}

// Close is [Recorder.CloseWithin] for a command, whose user can wait a little.
func (r *Recorder) Close() { r.CloseWithin(commandGrace) }
