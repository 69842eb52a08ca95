package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"go.uber.org/zap"

	"github.com/reconcile/reconcile/reconcile/alert"
	"github.com/reconcile/reconcile/reconcile/history"
)

// The state folder is checked before each run, at each tick, and for /healthz and /metrics. Pages, which ask all the
// time, share a check for a moment.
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
	// acceptancesLost is set once a history without accepted differences has replaced one that had some.
	acceptancesLost bool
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

// checkState is [daemon.stateFault] with a fresh answer. With renew set, it restores a folder that has been removed.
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

var errAcceptancesLost = errors.New("its history has been replaced by one without the accepted differences; " +
	"accept them again, then send the daemon SIGHUP")

// diagnoseState checks the folder, and moves to one that has been put in its place. It does not make the folder again
// unasked, since the old one may only be unmounted.
func (d *daemon) diagnoseState(ctx context.Context, renew bool) error {
	ctx = context.WithoutCancel(ctx)
	h, err := &d.health, d.store.Check()
	removed := errors.Is(err, history.ErrFolderRemoved) || errors.Is(err, history.ErrFileRemoved)
	madeAgain := errors.Is(err, history.ErrFileRemoved) && errors.Is(h.fault, history.ErrFolderRemoved)
	switch {
	case madeAgain, removed && renew:
		if err = d.store.Restore(ctx); err == nil {
			err = d.reopenState(ctx)
		}
	case removed:
		err = fmt.Errorf("%w; put it back, or send the daemon SIGHUP to write its history there again", err)
	case errors.Is(err, history.ErrFileReplaced):
		err = d.reopenState(ctx)
	}
	if h.acceptancesLost = h.acceptancesLost && !renew; h.acceptancesLost {
		return cmp.Or(err, errAcceptancesLost)
	}
	return cmp.Or(err, h.writeFault)
}

func (d *daemon) reopenState(ctx context.Context) error {
	h := &d.health
	had, _ := d.store.HasAcceptances(ctx)
	if err := d.store.Reopen(ctx); err != nil {
		return err
	}
	d.Log.Warn("the history is not the file that the daemon started with")
	has, _ := d.store.HasAcceptances(ctx)
	h.acceptancesLost = had && !has
	h.release()
	h.writeFault = d.lockState()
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
		problem.Message = fmt.Sprintf("%s: %v. Jobs still audit and alert, but they update and delete "+
			"nothing, and their runs may not be recorded.", setup.Config.State, fault)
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
