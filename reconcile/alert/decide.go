package alert

import (
	"slices"
	"time"

	"github.com/reconcile/reconcile/reconcile"
)

// Rule says when a job alerts, and whom. Errors always alert.
type Rule struct {
	To []Destination
	// Above is the most drift, over all pairs and after writing, that counts as clean.
	Above int64
	// Repeat is how long after an alert a lasting problem is announced again. 0 is never.
	Repeat time.Duration
}

// memory is what one destination knows of one job. Its JSON is stored, so members keep their names.
type memory struct {
	// Run is the latest run that was weighed.
	Run int64 `json:"run"`
	// Open is the kind of the alert that has not been resolved, and Sent the start of its run.
	Open Kind      `json:"open,omitempty"`
	Sent time.Time `json:"sent,omitzero"`
	// Drifted and Failed name the pairs known to be in trouble.
	Drifted []string `json:"drifted,omitempty"`
	Failed  []string `json:"failed,omitempty"`
}

// decide returns what to announce after a run, or "" for nothing, and the memory to keep once that is done.
func (r Rule) decide(known memory, run Run) (Kind, memory) {
	if run.ID != 0 && run.ID < known.Run {
		return "", known
	}
	now := r.weigh(run)
	if now.Open == "" {
		if known.Open == "" {
			return "", now
		}
		return Resolved, now
	}
	spread := !containsAll(known.Drifted, now.Drifted) || !containsAll(known.Failed, now.Failed)
	// Runs start a little late, and without the slack a daily job could miss its daily repeat by a second.
	due := r.Repeat > 0 && run.Started.Sub(known.Sent) >= r.Repeat-r.Repeat/100
	if now.Open != known.Open || spread || due {
		now.Sent = run.Started
		return now.Open, now
	}
	now.Sent = known.Sent
	return "", now
}

func (r Rule) weigh(run Run) memory {
	state := memory{Run: run.ID}
	var remaining int64
	for _, pair := range run.Pairs {
		if pair.Status == reconcile.StatusError {
			state.Failed = append(state.Failed, pair.Name)
		} else if pair.Remaining > 0 {
			state.Drifted = append(state.Drifted, pair.Name)
			remaining += pair.Remaining
		}
	}
	if remaining > r.Above {
		state.Open = Drift
	} else {
		state.Drifted = nil
	}
	if len(state.Failed) > 0 {
		state.Open = Error
	}
	return state
}

func containsAll(known, names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(known, name) })
}
