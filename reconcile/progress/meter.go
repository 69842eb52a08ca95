package progress

import "sync/atomic"

// Meter follows a run's progress. It may be read while the run goes on. The
// zero value is ready for use.
type Meter struct {
	done, total atomic.Int64
	phase       atomic.Pointer[string]
	pauses      pauses
}

// Progress is a snapshot of a [Meter].
type Progress struct {
	// Phase is "comparing", "settling" (reading differences again to confirm them) or "writing". The counts start
	// again in each.
	Phase string `json:"phase"`
	// Done counts the rows of all sides. Total is an estimate, and 0 when unknown.
	Done  int64 `json:"done"`
	Total int64 `json:"total"`
	// Paused is "max_load", "max_lag" or "lock" while any of the work is waiting for that reason, and PauseDetail then
	// describes the wait to a person.
	Paused      string `json:"paused,omitempty"`
	PauseDetail string `json:"pause_detail,omitempty"`
}

// Read returns the progress so far.
func (m *Meter) Read() Progress {
	p := Progress{Done: m.done.Load(), Total: m.total.Load()}
	phase := m.phase.Load()
	if phase != nil {
		p.Phase = *phase
	}
	p.Paused, p.PauseDetail = m.pauses.latest()
	if p.Total > 0 {
		p.Total = max(p.Total, p.Done)
	}
	return p
}

// Begin starts a phase, with no rows done and total rows expected.
func (m *Meter) Begin(phase string, total int64) {
	m.phase.Store(&phase)
	m.done.Store(0)
	m.total.Store(total)
}

// Add counts rows as done. A negative number takes back rows that are to be read again.
func (m *Meter) Add(rows int64) { m.done.Add(rows) }

// Expect adds rows to the total of the phase.
func (m *Meter) Expect(rows int64) { m.total.Add(rows) }
