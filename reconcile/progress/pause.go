package progress

import (
	"sync"
	"time"
)

// pauses follows the waits of a run. Those that overlap and have one reason count once.
type pauses struct {
	mu       sync.Mutex
	byReason map[string]*pause
}

type pause struct {
	// waiters is the number of waits in progress. since is when it last rose from 0, and before the time until then.
	waiters int
	since   time.Time
	before  time.Duration
	detail  string
}

// Pause notes that some of the work is waiting, until resume is called. A nil meter notes nothing.
func (m *Meter) Pause(reason, detail string) (resume func()) {
	if m == nil {
		return func() {}
	}
	all := &m.pauses
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byReason == nil {
		all.byReason = map[string]*pause{}
	}
	p := all.byReason[reason]
	if p == nil {
		p = &pause{}
		all.byReason[reason] = p
	}
	if p.waiters == 0 {
		p.since = time.Now()
	}
	p.waiters, p.detail = p.waiters+1, detail
	return func() {
		all.mu.Lock()
		defer all.mu.Unlock()
		p.waiters--
		if p.waiters == 0 {
			p.before += time.Since(p.since)
		}
	}
}

// PausedFor returns how long the work has waited for a reason so far.
func (m *Meter) PausedFor(reason string) time.Duration {
	m.pauses.mu.Lock()
	defer m.pauses.mu.Unlock()
	switch p := m.pauses.byReason[reason]; {
	case p == nil:
		return 0
	case p.waiters > 0:
		return p.before + time.Since(p.since)
	default:
		return p.before
	}
}

// latest returns the pause in progress that began last.
func (all *pauses) latest() (reason, detail string) {
	all.mu.Lock()
	defer all.mu.Unlock()
	var since time.Time
	for r, p := range all.byReason {
		if p.waiters > 0 && p.since.After(since) {
			reason, detail, since = r, p.detail, p.since
		}
	}
	return reason, detail
}
