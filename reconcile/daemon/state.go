package daemon

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/reconcile/reconcile/reconcile/alert"
	"github.com/reconcile/reconcile/reconcile/history"
)

// The state folder is checked before each run, at each tick, and for each request that shows its health.
const (
	stateCheckEvery = time.Minute
	stateCheckLasts = time.Second
)

// stateHealth is what a daemon knows of its state folder.
type stateHealth struct {
	mu      sync.Mutex
	checked time.Time
	// fault is nil while the folder is sound.
	fault error
	// writeFault is a failed write for which a check shows no cause. Only a recorded run clears it.
	writeFault error
	// problem is the latest announcement.
	problem alert.Problem
	// unlock releases the daemon's lock on the folder.
	unlock func()
}

// stateFault returns why the state folder cannot be relied on, or nil. Its answer may be a moment old.
func (d *daemon) stateFault(ctx context.Context) error {
	d.health.mu.Lock()
	defer d.health.mu.Unlock()
	if time.Since(d.health.checked) >= stateCheckLasts {
		d.setStateFault(d.diagnoseState(ctx, false))
	}
	return d.health.fault
}

// checkState is [daemon.stateFault] with a fresh answer. With renew set, it replaces a folder that has been removed.
func (d *daemon) checkState(ctx context.Context, renew bool) error {
	d.health.mu.Lock()
	defer d.health.mu.Unlock()
	d.setStateFault(d.diagnoseState(ctx, renew))
	return d.health.fault
}

// noteRecording takes the outcome of an attempt to record a run.
func (d *daemon) noteRecording(ctx context.Context, err error) {
	d.health.mu.Lock()
	defer d.health.mu.Unlock()
	if err == nil && d.health.writeFault == nil {
		return
	}
	d.health.writeFault = nil
	fault := d.diagnoseState(ctx, false)
	if fault == nil {
		fault, d.health.writeFault = err, err
	}
	d.setStateFault(fault)
}

// diagnoseState checks the folder, and moves to one that has been put in its place. It does not make a new folder
// unasked: the old one may only be unmounted, and without it accepted differences would be overwritten.
func (d *daemon) diagnoseState(ctx context.Context, renew bool) error {
	h, err := &d.health, d.store.Check()
	removed := errors.Is(err, history.ErrFolderRemoved) || errors.Is(err, history.ErrFileRemoved)
	madeAgain := errors.Is(err, history.ErrFileRemoved) && errors.Is(h.fault, history.ErrFolderRemoved)
	switch {
	case err == nil:
		return h.writeFault
	case errors.Is(err, history.ErrFileReplaced), madeAgain, removed && renew:
		return d.reopenState(context.WithoutCancel(ctx))
	case removed:
		return fmt.Errorf("%w; restore it, or send the daemon SIGHUP to start a new one", err)
	}
	return err
}

func (d *daemon) reopenState(ctx context.Context) error {
	if err := d.store.Reopen(ctx); err != nil {
		return err
	}
	d.health.release()
	if err := d.lockState(); err != nil {
		d.health.writeFault = err
		return err
	}
	d.Log.Warn("the state folder is not the one that the daemon started with")
	d.health.writeFault = nil
	return d.store.Check()
}

// lockState keeps other daemons out of the folder.
func (d *daemon) lockState() (err error) {
	d.health.unlock, err = d.store.LockDaemon()
	return err
}

func (h *stateHealth) release() {
	if h.unlock != nil {
		h.unlock()
		h.unlock = nil
	}
}

// setStateFault logs a change of the folder's health, and announces it. The caller holds the health's mutex.
func (d *daemon) setStateFault(fault error) {
	h, setup := &d.health, d.setup.Load()
	wasSound, first := h.fault == nil, h.checked.IsZero()
	h.fault, h.checked = fault, time.Now()
	problem := alert.Problem{Kind: alert.State, Since: h.checked, URL: setup.link("/")}
	switch {
	case fault != nil && wasSound:
		d.Log.Error("the state folder cannot be used; no row is updated or deleted until it can", zap.Error(fault))
	case fault == nil && !wasSound:
		d.Log.Info("the state folder works again")
	case !first:
		return
	}
	if fault == nil {
		problem.Kind, problem.Message = alert.Resolved, fmt.Sprintf("%s is in use again.", setup.Config.State)
	} else {
		problem.Message = fmt.Sprintf("%s: %v. Jobs still audit, append and alert, but they update and delete "+
			"nothing, and their runs are not recorded.", setup.Config.State, fault)
	}
	h.problem = problem
	d.notifier.NotifyProblem(setup.daemonRule(), problem)
}

// watchState is called at each tick. It also repeats the latest announcement, which reaches only the destinations
// that it failed to reach before.
func (d *daemon) watchState(ctx context.Context) {
	_ = d.checkState(ctx, false)
	d.health.mu.Lock()
	defer d.health.mu.Unlock()
	if d.health.fault != nil {
		d.notifier.NotifyProblem(d.setup.Load().daemonRule(), d.health.problem)
	}
}
