package alert

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/reconcile/reconcile/reconcile"
)

// Rule says when a job alerts, and whom. Errors and schema drift always alert.
type Rule struct {
	To []Destination
	// Above is the amount of drift, over all pairs and after any writes, up to which no alert is sent.
	Above int64
	// AbovePercent, if set, replaces Above. It is a share of each pair's own rows, so that a large table cannot hide
	// the loss of a small one.
	AbovePercent float64
	// Repeat is how long after an alert a lasting problem is announced again. 0 is never.
	Repeat time.Duration
}

// Allowed returns the number of differing rows that the rule lets pass in a table of some size.
func (r Rule) Allowed(counts reconcile.Counts) float64 {
	if r.AbovePercent > 0 {
		return r.AbovePercent * float64(max(counts.Source, counts.Target)) / 100
	}
	return float64(r.Above)
}

// Exceeded reports whether the drift that a run left calls for an alert.
func (r Rule) Exceeded(pairs []reconcile.Summary) bool { return len(r.drifting(pairs)) > 0 }

// drifting returns the pairs whose drift calls for an alert.
func (r Rule) drifting(pairs []reconcile.Summary) []reconcile.Summary {
	pairs = slices.DeleteFunc(slices.Clone(pairs), func(pair reconcile.Summary) bool {
		return pair.Status == reconcile.StatusError || pair.Remaining == 0
	})
	var total int64
	for _, pair := range pairs {
		total += pair.Remaining
	}
	return slices.DeleteFunc(pairs, func(pair reconcile.Summary) bool {
		amount := total
		if r.AbovePercent > 0 {
			amount = pair.Remaining
		}
		return float64(amount) <= r.Allowed(pair.Counts) && countedDrift(pair).Schema == 0
	})
}

// countedDrift divides a pair's [reconcile.Summary.Remaining] by kind.
func countedDrift(pair reconcile.Summary) reconcile.Amounts {
	left := pair.RowsCounted()
	left.InFlight = pair.Counts.InFlight - pair.NotCounted.InFlight
	if pair.Comparison == nil {
		left.Schema = max(pair.Remaining-left.Missing-left.Changed-left.Extra-left.InFlight, 0)
	}
	return left
}

// alertState is what one destination has been told about one job. It is stored as JSON, so the JSON names must not
// change.
type alertState struct {
	// Run is the ID of the latest run that was evaluated, and Started its start.
	Run     int64     `json:"run"`
	Started time.Time `json:"started,omitzero"`
	// Revision grows with each change, and tells the newer of two copies.
	Revision int64 `json:"revision,omitzero"`
	// Open is the kind of the alert that has not been resolved, and Sent the start of its run.
	Open Kind      `json:"open,omitempty"`
	Sent time.Time `json:"sent,omitzero"`
	// Drifted and Failed name the pairs known to be in trouble.
	Drifted []string `json:"drifted,omitempty"`
	Failed  []string `json:"failed,omitempty"`
	// Drift describes the pairs of Drifted. A state of format 1 lacks it.
	Drift    map[string]knownDrift `json:"drift,omitempty"`
	InFlight inFlightState         `json:"in_flight,omitzero"`
}

// knownDrift is what has been announced of one pair's drift.
type knownDrift struct {
	// Amount is the drift whose doubling is announced.
	Amount int64 `json:"amount"`
	// Kinds names the kinds of drift, and Columns the columns that differ or are on one side only.
	Kinds   []string `json:"kinds,omitempty"`
	Columns []string `json:"columns,omitempty"`
}

func driftOf(pair reconcile.Summary) knownDrift {
	drift, left := knownDrift{Amount: pair.Remaining}, countedDrift(pair)
	kinds := []reconcile.Drift{reconcile.Missing, reconcile.Changed, reconcile.Extra, reconcile.SchemaDrift}
	for _, kind := range kinds {
		if *left.Of(kind) > 0 {
			drift.Kinds = append(drift.Kinds, kind.String())
		}
	}
	if left.Changed > 0 {
		for _, changed := range pair.ChangedColumns {
			drift.Columns = append(drift.Columns, changed.Column)
		}
	}
	if left.Schema > 0 {
		// The prefix tells a column that has been dropped from one whose values were known to differ.
		for _, column := range slices.Concat(pair.Schema.SourceOnly, pair.Schema.TargetOnly) {
			drift.Columns = append(drift.Columns, "schema:"+column)
		}
		for _, d := range pair.Schema.Structure {
			drift.Columns = append(drift.Columns, string(d.Kind)+":"+strings.Join(d.Columns, ","))
		}
	}
	return drift
}

// worseThan reports whether the drift has doubled, or has a kind or a column that is not known.
func (d knownDrift) worseThan(known knownDrift) bool {
	return d.Amount >= 2*known.Amount || !containsAll(known.Kinds, d.Kinds) || !containsAll(known.Columns, d.Columns)
}

// decide returns the kind of alert to send after a run, or "" for none, and the state to save once it has been sent.
// A run older than the last one evaluated is ignored. IDs alone do not show that: a new state folder starts them again.
func (r Rule) decide(known alertState, run Run) (Kind, alertState) {
	if run.ID != 0 && run.ID < known.Run && (known.Started.IsZero() || run.Started.Before(known.Started)) {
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
		unproved := func(pair reconcile.Summary) bool {
			return slices.Contains(known.Drifted, pair.Name) &&
				(pair.Unfinished || len(known.InFlight.unprovedDrift(run, pair)) > 0)
		}
		if slices.ContainsFunc(run.Pairs, unproved) {
			known.Run, known.Started = run.ID, run.Started
			return "", known
		}
		if known.Open == "" {
			return "", current
		}
		return Resolved, current
	}
	worse := !containsAll(known.Drifted, current.Drifted) || !containsAll(known.Failed, current.Failed)
	for name, now := range current.Drift {
		before, described := known.Drift[name]
		if !described {
			continue
		}
		worse = worse || now.worseThan(before)
		// Kinds and columns that come and go are announced once.
		now.Kinds, now.Columns = union(before.Kinds, now.Kinds), union(before.Columns, now.Columns)
		current.Drift[name] = now
	}
	if current.Open != known.Open || worse || r.repeatDue(known, run.Started) {
		current.Sent = run.Started
		return current.Open, current
	}
	current.Sent = known.Sent
	for name, now := range current.Drift {
		if before, described := known.Drift[name]; described {
			// The amount follows drift down, so that a relapse is announced, but not so closely that a wobble is.
			now.Amount = min(before.Amount, 2*now.Amount)
			current.Drift[name] = now
		}
	}
	return "", current
}

// decideProblem is [Rule.decide] for a problem that no run reports.
func (r Rule) decideProblem(known alertState, problem Problem, now time.Time) (Kind, alertState) {
	switch {
	case problem.Kind == Resolved && known.Open != "":
		return Resolved, alertState{}
	case problem.Kind == Resolved,
		problem.Kind == Overdue && !known.Started.Before(problem.Since), // A run has been made since.
		problem.Kind == known.Open && !r.repeatDue(known, now):
		return "", known
	}
	known.Open, known.Sent = problem.Kind, now
	return problem.Kind, known
}

func (r Rule) repeatDue(known alertState, now time.Time) bool {
	// Runs start a little late, and without the slack a daily job could miss its daily repeat by a second.
	return r.Repeat > 0 && now.Sub(known.Sent) >= r.Repeat-r.Repeat/100
}

// evaluate returns the state that a run alone implies, without regard to earlier alerts.
func (r Rule) evaluate(run Run) alertState {
	current := alertState{Run: run.ID, Started: run.Started, Drift: map[string]knownDrift{}}
	for _, pair := range r.drifting(run.Pairs) {
		current.Open, current.Drifted = Drift, append(current.Drifted, pair.Name)
		current.Drift[pair.Name] = driftOf(pair)
	}
	for _, pair := range run.Pairs {
		if pair.Status == reconcile.StatusError {
			current.Open, current.Failed = Error, append(current.Failed, pair.Name)
		}
	}
	return current
}

func containsAll(known, names []string) bool {
	return !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(known, name) })
}

func union[T cmp.Ordered](a, b []T) []T {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}
