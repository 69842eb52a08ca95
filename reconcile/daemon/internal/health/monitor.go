package health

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
	"github.com/reconcile/reconcile/reconcile/recorder"
)

// Monitor is what a daemon knows of its state folder. It is safe for concurrent use.
type Monitor struct {
	current func() *recorder.Recorder
	log     *zap.Logger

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

// Open locks the state folder against other daemons. current returns the recorder of the configuration in force.
func Open(current func() *recorder.Recorder, log *zap.Logger) (*Monitor, error) {
	unlock, err := current().Store.LockDaemon()
	return &Monitor{current: current, log: log, unlock: unlock}, err
}

// Check returns why the folder cannot be relied on, or nil.
func (m *Monitor) Check(ctx context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.setFault(m.diagnose(ctx, false))
	return m.fault
}

// Fault is [Monitor.Check] for callers that ask all the time, as pages do. Its answer may be a second old.
func (m *Monitor) Fault(ctx context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Since(m.checked) >= time.Second {
		m.setFault(m.diagnose(ctx, false))
	}
	return m.fault
}

// Renew restores a folder that has been removed, and takes any lost acceptances as given up.
func (m *Monitor) Renew(ctx context.Context) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.setFault(m.diagnose(ctx, true))
}

// NoteRecording takes the outcome of an attempt to record a run.
func (m *Monitor) NoteRecording(ctx context.Context, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err == nil && m.writeFault == nil {
		return
	}
	m.writeFault = nil
	fault := m.diagnose(ctx, false)
	if fault == nil {
		fault, m.writeFault = err, err
	}
	m.setFault(fault)
}

// Watch checks the folder, and repeats the announcement of its fault, which reaches only the destinations that it
// failed to reach before.
func (m *Monitor) Watch(ctx context.Context) {
	_ = m.Check(ctx)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.fault != nil {
		m.current().Announce(m.problem)
	}
}

// Release lets another daemon use the folder.
func (m *Monitor) Release() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.release()
}

func (m *Monitor) release() {
	if m.unlock != nil {
		m.unlock()
		m.unlock = nil
	}
}

// diagnose checks the folder, and moves to one that has been put in its place. It does not make the folder again
// unasked, since the old one may only be unmounted.
func (m *Monitor) diagnose(ctx context.Context, renew bool) error {
	ctx = context.WithoutCancel(ctx)
	store := m.current().Store
	err := store.Check()
	removed := errors.Is(err, history.ErrFolderRemoved) || errors.Is(err, history.ErrFileRemoved)
	madeAgain := errors.Is(err, history.ErrFileRemoved) && errors.Is(m.fault, history.ErrFolderRemoved)
	switch {
	case madeAgain, removed && renew:
		if err = store.Restore(ctx); err == nil {
			err = m.reopen(ctx)
		}
	case removed:
		err = fmt.Errorf("%w; put it back, or send the daemon SIGHUP to write its history there again", err)
	case errors.Is(err, history.ErrFileReplaced):
		err = m.reopen(ctx)
	}
	m.acceptancesLost = m.acceptancesLost && !renew
	if m.acceptancesLost {
		return cmp.Or(err, recorder.ErrAcceptancesLost)
	}
	return cmp.Or(err, m.writeFault)
}

func (m *Monitor) reopen(ctx context.Context) error {
	store := m.current().Store
	had, _ := store.HasAcceptances(ctx)
	if err := store.Reopen(ctx); err != nil {
		return err
	}
	m.log.Warn("the history is not the file that the daemon started with")
	has, _ := store.HasAcceptances(ctx)
	m.acceptancesLost = had && !has
	m.release()
	m.unlock, m.writeFault = store.LockDaemon()
	return store.Check()
}

// setFault logs a change of the folder's health, and announces it. The caller holds the mutex.
func (m *Monitor) setFault(fault error) {
	folder := m.current().Config.State
	wasSound, first := m.fault == nil, m.checked.IsZero()
	m.fault, m.checked = fault, time.Now()
	problem := alert.Problem{Kind: alert.State, Since: m.checked}
	switch {
	case fault != nil && wasSound:
		m.log.Error("the state folder cannot be used; no row is updated or deleted until it can", zap.Error(fault))
	case fault == nil && !wasSound:
		m.log.Info("the state folder works again")
	case !first:
		return
	}
	if fault == nil {
		problem.Kind, problem.Message = alert.Resolved, fmt.Sprintf("%s is in use again.", folder)
	} else {
		problem.Message = fmt.Sprintf("%s: %v. Jobs still audit and alert, but they update and delete "+
			"nothing, and their runs may not be recorded.", folder, fault)
	}
	m.problem = problem
	m.current().Announce(problem)
}
