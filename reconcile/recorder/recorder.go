package recorder

import (
	"context"
	"time"

	"go.uber.org/zap"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile/alert"
	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/job"
)

// Recorder runs the jobs of one configuration. It never changes: a reload makes another with [Recorder.Reconfigure].
type Recorder struct {
	Config *config.Config
	Runner *job.Runner
	Store  *history.Store

	destinations []alert.Destination
	notifier     *alert.Notifier
	log          *zap.Logger
}

// Open opens the state folder of the runner's configuration. deliveryFailed, if set, is called after each failed
// attempt to deliver an alert.
func Open(
	ctx context.Context, runner *job.Runner, log *zap.Logger, deliveryFailed func(destination string),
) (*Recorder, error) {
	destinations, err := Destinations(runner.Config)
	if err != nil {
		return nil, err
	}
	store, err := history.Open(ctx, string(runner.Config.State))
	if err != nil {
		return nil, err
	}
	store.SetMasks(runner.Masks)
	notifier := alert.NewNotifier(store, log, deliveryFailed)
	return &Recorder{runner.Config, runner, store, destinations, notifier, log}, nil
}

// Reconfigure returns a recorder for a new configuration with the same state folder. The two share the store and the
// queues of alerts, so close only one. The new masks apply to both.
func (r *Recorder) Reconfigure(runner *job.Runner) (*Recorder, error) {
	destinations, err := Destinations(runner.Config)
	if err != nil {
		return nil, err
	}
	r.Store.SetMasks(runner.Masks)
	return &Recorder{runner.Config, runner, r.Store, destinations, r.notifier, r.log}, nil
}

// CloseWithin gives the alerts that are on their way some time to arrive, and closes the state folder.
func (r *Recorder) CloseWithin(grace time.Duration) {
	r.notifier.Close(grace)
	if err := r.Store.Close(); err != nil {
		r.log.Error("cannot close the history", zap.Error(err))
	}
}
