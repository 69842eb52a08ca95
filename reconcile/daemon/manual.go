package daemon

import (
	"context"

	"go.uber.org/zap"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/alert"
	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/job"
)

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
	store.SetMasks(jobs.Masks)
	notifier := alert.NewNotifier(store, log, func(string) {})
	return &Manual{recorder{store: store, notifier: notifier, log: log}, setup}, nil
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
	return m.recorder.execute(ctx, request{setup: m.setup, job: j, options: options})
}

// Accept accepts differences that a run of the job has found. With dryRun set, it only says which.
func (m *Manual) Accept(ctx context.Context, j *config.Job, ask AcceptRequest, dryRun bool) (AcceptOutcome, error) {
	return m.recorder.accept(ctx, m.setup, j, ask, dryRun)
}

// Acceptances returns those of a job's acceptances that a selection picks.
func (m *Manual) Acceptances(ctx context.Context, name string, selection Selection) ([]history.Acceptance, error) {
	return m.recorder.acceptances(ctx, name, selection)
}

// Withdraw makes accepted differences drift again.
func (m *Manual) Withdraw(ctx context.Context, name string, acceptances []history.Acceptance) error {
	return m.recorder.store.Withdraw(ctx, name, acceptances)
}

// Close waits a short while for the alerts to be delivered.
func (m *Manual) Close() { m.recorder.close(manualGrace) }
