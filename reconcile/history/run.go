package history

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/wording"
)

// The statuses of a run that has no verdict.
const (
	Running reconcile.Status = "running"
	// Interrupted is a run that was stopped, or whose process died.
	Interrupted reconcile.Status = "interrupted"
)

// Trigger is what started a run.
type Trigger string

// The triggers.
const (
	Scheduled Trigger = "schedule"
	// CatchUp is a single run that replaces all those that were due while no daemon was running.
	CatchUp Trigger = "catch-up"
	Manual  Trigger = "manual"
	// Dashboard is a run that was asked for over HTTP.
	Dashboard Trigger = "dashboard"
	// Retry follows a run that failed.
	Retry Trigger = "retry"
)

// Run is one run of a job.
type Run struct {
	ID      int64     `json:"id"`
	Job     string    `json:"job"`
	Trigger Trigger   `json:"trigger"`
	DryRun  bool      `json:"dry_run"`
	Started time.Time `json:"started"`
	// Finished is zero while the run goes on, and if its process died.
	Finished time.Time        `json:"finished,omitzero"`
	Status   reconcile.Status `json:"status"`
	// Error is that of the first pair that failed.
	Error string `json:"error,omitempty"`
	// Scope is that of the first pair that was not compared in full, if there is one. LastFull is the earliest of the
	// pairs' last full runs, and zero if one of them has had none.
	Scope    reconcile.Scope `json:"scope"`
	LastFull time.Time       `json:"last_full,omitzero"`
	// Counts, Writes, Remaining and NotCounted are totals over the pairs.
	Counts     reconcile.Counts `json:"counts"`
	Writes     reconcile.Writes `json:"writes"`
	Remaining  int64            `json:"remaining"`
	NotCounted int64            `json:"not_counted,omitzero"`
	// Note says in short what the status does not tell: see [wording.Note].
	Note string `json:"note,omitempty"`
	// LeftOut and Pairs are loaded by [Store.Run], but not by the methods that return several runs.
	LeftOut []reconcile.Omission `json:"left_out,omitempty"`
	Pairs   []Pair               `json:"pairs,omitempty"`
}

// Duration is how long the run took, and 0 if it has not finished.
func (r Run) Duration() time.Duration {
	return max(r.Finished.Sub(r.Started), 0)
}

// Took is the duration rounded for a person, and "-" if the run has not finished.
func (r Run) Took() string {
	took := r.Duration()
	switch {
	case r.Finished.IsZero():
		return "-"
	case took >= time.Minute:
		return took.Round(time.Second).String()
	case took >= time.Second:
		return took.Round(100 * time.Millisecond).String()
	default:
		return took.String()
	}
}

// Origin says what started the run, and whether it was a dry run.
func (r Run) Origin() string {
	if r.DryRun {
		return string(r.Trigger) + ", dry run"
	}
	return string(r.Trigger)
}

// Label is the word for the run's status.
func (r Run) Label() string { return wording.Label(r.Status, r.NotCounted, r.Counts) }

// Tone returns the status whose colour the run is shown in.
func (r Run) Tone() reconcile.Status { return wording.Tone(r.Status, r.NotCounted) }

// Completed reports whether the run came to its end, and no pair failed.
func (r Run) Completed() bool {
	return r.Status != reconcile.StatusError && slices.Contains(reconcile.Statuses, r.Status)
}

// Summaries returns those of the run's pairs.
func (r Run) Summaries() []reconcile.Summary {
	summaries := make([]reconcile.Summary, len(r.Pairs))
	for i, pair := range r.Pairs {
		summaries[i] = pair.Summary
	}
	return summaries
}

// RowsLeft returns the rows that still differ after the run's writes, by the totals over its pairs.
func (r Run) RowsLeft() reconcile.Amounts {
	if len(r.Pairs) == 1 {
		return r.Pairs[0].RowsLeft()
	}
	return reconcile.Summary{Counts: r.Counts, Writes: r.Writes}.RowsLeft()
}

// Compared reports whether the run has counted rows or found drift, as one that failed may have in its other pairs.
func (r Run) Compared() bool {
	return r.Completed() || r.Counts != reconcile.Counts{} || r.Remaining > 0
}

// narrowedTo returns the run as it would be if it had only one pair.
func (r Run) narrowedTo(pair Pair) Run {
	if r.Status != Interrupted || pair.Status != reconcile.StatusError {
		r.Status, r.Error = pair.Status, pair.Error
	}
	r.Pairs, r.Scope, r.LastFull = []Pair{pair}, cmp.Or(pair.Scope, reconcile.ScopeFull), pair.LastFull
	r.Counts, r.Writes, r.Remaining, r.NotCounted = pair.Counts, pair.Writes, pair.Remaining, pair.NotCounted.Total()
	r.Note = wording.Note(&reconcile.Result{Pairs: []*reconcile.PairResult{{Summary: pair.Summary}}})
	return r
}

// Conclude fills in the run from its result. If ctx has been cancelled, a run that failed counts as interrupted.
func (r *Run) Conclude(ctx context.Context, result *reconcile.Result) {
	r.Finished, r.Status = now(), result.Status()
	r.Note, r.LeftOut = wording.Note(result), result.LeftOut
	r.Scope = reconcile.ScopeFull
	for i, pair := range result.Pairs {
		if r.Scope == reconcile.ScopeFull && pair.Scope != "" {
			r.Scope = pair.Scope
		}
		if i == 0 || pair.LastFull.Before(r.LastFull) {
			r.LastFull = pair.LastFull
		}
		r.Pairs = append(r.Pairs, newPair(pair))
		r.Counts.Add(pair.Counts)
		r.Remaining += pair.Remaining
		r.NotCounted += pair.NotCounted.Total()
		r.Writes.Add(pair.Writes)
		if r.Error == "" {
			r.Error = pair.Error
		}
	}
	if ctx.Err() != nil && !r.Completed() {
		r.Status, r.Error = Interrupted, ""
	}
}
