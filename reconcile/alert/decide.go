package alert

import (
	"slices"
	"time"

	"github.com/reconcile/reconcile/reconcile"
)

// Rule says when a job alerts, and whom. Errors always alert.
type Rule struct {
	To []Destination
	// Above is the amount of drift, over all pairs and after any writes, up to which no alert is sent.
	Above int64
	// Repeat is how long after an alert a lasting problem is announced again. 0 is never.
	Repeat time.Duration
}

// alertState is what one destination has been told about one job. It is stored as JSON, so the JSON names must not
// change.
type alertState struct {
	// Run is the ID of the latest run that was evaluated.
	Run int64 `json:"run"`
	// Open is the kind of the alert that has not been resolved, and Sent the start of its run.
	Open Kind      `json:"open,omitempty"`
	Sent time.Time `json:"sent,omitzero"`
	// Drifted and Failed name the pairs known to be in trouble.
	Drifted  []string      `json:"drifted,omitempty"`
	Failed   []string      `json:"failed,omitempty"`
	InFlight inFlightState `json:"in_flight,omitzero"`
}

// decide returns the kind of alert to send after a run, or "" for none, and the state to save once it has been sent.
// A run older than the last one evaluated is ignored.
func (r Rule) decide(known alertState, run Run) (Kind, alertState) {
	if run.ID != 0 && run.ID < known.Run {
		return "", known
	}
	kind, next := r.decideDrift(known, run)
	var unproved bool
	next.InFlight, unproved = known.InFlight.after(run)
	switch {
	case unproved && kind == "":
		return Unproved, next
	case unproved:
		next.InFlight.Told = known.InFlight.Told // It waits for a run that has nothing else to announce.
	}
	return kind, next
}

// decideDrift is [Rule.decide] for drift and errors.
func (r Rule) decideDrift(known alertState, run Run) (Kind, alertState) {
	current := r.evaluate(run)
	if current.Open == "" {
		// The drift may be in what the run has not proved.
		unproved := func(pair reconcile.Summary) bool { return pair.Unfinished && slices.Contains(known.Drifted, pair.Name) }
		if slices.ContainsFunc(run.Pairs, unproved) {
			known.Run = run.ID
			return "", known
		}
		if known.Open == "" {
			return "", current
		}
		return Resolved, current
	}
	newPairs := !containsAll(known.Drifted, current.Drifted) || !containsAll(known.Failed, current.Failed)
	// Runs start a little late, and without the slack a daily job could miss its daily repeat by a second.
	repeatDue := r.Repeat > 0 && run.Started.Sub(known.Sent) >= r.Repeat-r.Repeat/100
	if current.Open != known.Open || newPairs || repeatDue {
		current.Sent = run.Started
		return current.Open, current
	}
	current.Sent = known.Sent
	return "", current
}

// evaluate returns the state that a run alone implies, without regard to earlier alerts.
func (r Rule) evaluate(run Run) alertState {
	current := alertState{Run: run.ID}
	var remaining int64
	for _, pair := range run.Pairs {
		if pair.Status == reconcile.StatusError {
			current.Failed = append(current.Failed, pair.Name)
		} else if pair.Remaining > 0 {
			current.Drifted = append(current.Drifted, pair.Name)
			remaining += pair.Remaining
		}
	}
	if remaining > r.Above {
		current.Open = Drift
	} else {
		current.Drifted = nil
	}
	if len(current.Failed) > 0 {
		current.Open = Error
	}
	return current
}

func containsAll(known, names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(known, name) })
}
