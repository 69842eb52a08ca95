package daemon

import (
	"context"
	"errors"
	"net/http"

	"go.uber.org/zap"

	"github.com/reconcile/reconcile/reconcile/history"
)

var (
	errBusy     = errors.New("the job is already running or queued")
	errStopping = errors.New("the daemon is stopping")
)

// action serves a request that needs the action token.
func action[T any](d *daemon, act func(*http.Request) (T, error)) http.HandlerFunc {
	return api(func(r *http.Request) (none T, _ error) {
		if !d.mayAct(r) {
			return none, errNotSignedIn
		}
		return act(r)
	})
}

// runNow queues a run of a job. It is recorded and alerts as a scheduled one does, unless it is a dry run.
func (d *daemon) runNow(r *http.Request) (notice, error) {
	j, err := d.setup.Load().requestedJob(r)
	if err != nil {
		return notice{}, err
	}
	dryRun, err := flagOf(r, "dry_run")
	if err != nil {
		return notice{}, err
	}
	a := d.activate(j.Name)
	if a == nil {
		return notice{}, errBusy
	}
	a.dryRun = dryRun
	select {
	case d.requested <- func(ctx context.Context) { d.perform(ctx, j.Name, history.Dashboard, a) }:
	case <-d.stopping:
		return notice{}, errStopping
	}
	d.Log.Info("run requested", zap.String("job", j.Name), zap.String("from", r.RemoteAddr))
	return notice{Message: "Started " + j.Name + "."}, nil
}
