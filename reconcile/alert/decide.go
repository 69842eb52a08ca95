package alert

import (
	"cmp"
	"slices"
	"time"

	"github.com/reconcile/reconcile/reconcile"
)

// decide returns the kind of alert to send after a run, or "" for none, and the state to save once it has been sent.
// A run older than the last one evaluated is ignored. IDs alone do not show that: a new state folder starts them again.
func (r Rule) decide(known memory, run Run) (Kind, memory) {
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
func (r Rule) decideDrift(known memory, run Run) (Kind, memory) {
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
func (r Rule) decideProblem(known memory, problem Problem, now time.Time) (Kind, memory) {
	switch {
	case problem.Kind == Resolved && known.Open != "":
		return Resolved, memory{}
	case problem.Kind == Resolved,
		problem.Kind == Overdue && !known.Started.Before(problem.Since), // A run has been made since.
		problem.Kind == known.Open && !r.repeatDue(known, now):
		return "", known
	}
	known.Open, known.Sent = problem.Kind, now
	return problem.Kind, known
}

func (r Rule) repeatDue(known memory, now time.Time) bool {
	// Runs start a little late, and without the slack a daily job could miss its daily repeat by a second.
	return r.Repeat > 0 && now.Sub(known.Sent) >= r.Repeat-r.Repeat/100
}

// evaluate returns the state that a run alone implies, without regard to earlier alerts.
func (r Rule) evaluate(run Run) memory {
	current := memory{Run: run.ID, Started: run.Started, Drift: map[string]knownDrift{}}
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
