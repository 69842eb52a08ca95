package daemon

import (
	"cmp"
	"context"
	"errors"

	"go.uber.org/zap"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile/daemon/access"
	"github.com/reconcile/reconcile/reconcile/job"
	"github.com/reconcile/reconcile/reconcile/recorder"
)

// load reads the configuration, and returns its runner if this daemon can work with it.
func (d *daemon) load() (*job.Runner, error) {
	runner, err := d.Load()
	if err != nil {
		return nil, err
	}
	cfg := runner.Config
	if _, err := cfg.Select(nil); err != nil {
		return nil, err // A file that an editor has emptied must not silence every job.
	}
	if err := cmp.Or(cfg.Unset(config.InDaemon, ""), access.CheckExposure(cfg)); err != nil {
		return nil, err
	}
	old := d.current.Load()
	if old != nil && (old.Config.State != cfg.State || access.Address(old.Config) != access.Address(cfg)) {
		return nil, errors.New(`"state" and "listen" change only with a restart`)
	}
	return runner, nil
}

// reload puts the configuration in force as it is now, or keeps the old one if it has a mistake.
func (d *daemon) reload(ctx context.Context) {
	var next *recorder.Recorder
	runner, err := d.load()
	if err == nil {
		next, err = d.current.Load().Reconfigure(runner)
	}
	if err != nil {
		d.counters.ReloadRefused()
		d.reloadFault.Store(&err)
		d.Log.Error("reload failed; keeping the old configuration", zap.Error(err))
		return
	}
	d.putInForce(ctx, next)
	d.jobs.Reschedule()
	d.Log.Info("configuration reloaded", zap.Int("jobs", len(next.Config.Jobs)))
}

func (d *daemon) putInForce(ctx context.Context, next *recorder.Recorder) {
	for _, unset := range next.Config.AllUnset() {
		d.Log.Error("what uses this variable will fail", zap.Error(unset))
	}
	if err := d.guard.Configure(next.Config); err != nil {
		d.Log.Error("nobody can sign in", zap.Error(err))
	}
	d.counters.Configured(ctx, next)
	d.reloadFault.Store(new(error))
	d.current.Store(next)
}
