package accept

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/recorder"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Request says which differences to accept, and why.
type Request struct {
	Selection
	// Run is the run that found them. 0 is the job's latest.
	Run        int64
	Reason, By string
	// Until is a span such as 7d, a date or a time. Without it they stay accepted.
	Until string
	// DryRun only says which would be accepted.
	DryRun bool
}

// Outcome is what a request has accepted.
type Outcome struct {
	Run      int64                `json:"run"`
	Accepted []history.Acceptance `json:"accepted"`
	// Notes says what else the run found in the selected tables, and why that is not accepted.
	Notes []string `json:"notes,omitempty"`
}

// RequestError is a mistake in what was asked, as opposed to a failure to read or store it.
type RequestError struct{ error }

// Differences reads the selected differences of a run again, and accepts those that are still just as it found them.
func Differences(ctx context.Context, r *recorder.Recorder, j *config.Job, ask Request) (outcome Outcome, err error) {
	if strings.TrimSpace(ask.Reason) == "" {
		return outcome, RequestError{errors.New("give a reason")}
	}
	until, err := parseUntil(ask.Until)
	if err != nil {
		return outcome, err
	}
	run, err := runToAccept(ctx, r.Store, j.Name, ask.Run)
	if err != nil {
		return outcome, err
	}
	pairs, err := ask.pickPairs(run)
	if err != nil {
		return outcome, err
	}
	unchanged, err := stillAsFound(ctx, r, j, run.ID, pairs)
	if err != nil {
		return outcome, err
	}
	outcome.Run = run.ID
	outcome.Accepted, err = ask.pick(unchanged, fmt.Sprintf(
		"is not among the differences of run %d that are still as it found them, so nothing was accepted", run.ID))
	if err != nil {
		return outcome, err
	}
	if len(ask.Keys) == 0 {
		outcome.Notes = notAccepted(pairs, unchanged)
	}
	if len(outcome.Accepted) == 0 {
		lines := append([]string{fmt.Sprintf("run %d has left nothing to accept", run.ID)}, outcome.Notes...)
		return outcome, RequestError{errors.New(strings.Join(lines, "\n"))}
	}
	for i := range outcome.Accepted {
		a := &outcome.Accepted[i]
		a.Run, a.Reason, a.By, a.Until = run.ID, strings.TrimSpace(ask.Reason), ask.By, until
	}
	if ask.DryRun {
		return outcome, nil
	}
	return outcome, r.Store.Accept(ctx, j.Name, outcome.Accepted)
}

// runToAccept returns the run of a job that has an ID, or for 0 its latest.
func runToAccept(ctx context.Context, store *history.Store, name string, id int64) (history.Run, error) {
	if id == 0 {
		standing, err := store.Standing(ctx, name)
		if err != nil || standing.Last == nil {
			return history.Run{}, cmp.Or[error](err, RequestError{fmt.Errorf("%s has not run yet", name)})
		}
		id = standing.Last.ID
	}
	run, err := store.Run(ctx, id)
	switch {
	case err != nil:
	case run.Job != name:
		err = RequestError{fmt.Errorf("run %d is of %s, not of %s", id, run.Job, name)}
	case len(run.Pairs) == 0:
		err = RequestError{fmt.Errorf("run %d has no result, as it is %s", id, run.Status)}
	}
	return run, err
}

// stillAsFound returns the differences that a run found in some pairs, and that are now just the same.
func stillAsFound(
	ctx context.Context, r *recorder.Recorder, j *config.Job, run int64, pairs []history.Pair,
) (unchanged []history.Acceptance, err error) {
	found, keys := map[string]map[reconcile.Hash]reconcile.Hash{}, map[string][]value.Cells{}
	for _, pair := range pairs {
		if pair.Status != reconcile.StatusDrift {
			continue
		}
		differences, err := r.Store.Differences(ctx, j.Name, pair.Name)
		if err != nil {
			return nil, err
		}
		differences = slices.DeleteFunc(differences, func(d history.Difference) bool { return d.FirstRun > run })
		if len(differences) == 0 {
			continue
		}
		found[pair.Name], keys[pair.Name] = map[reconcile.Hash]reconcile.Hash{}, history.Keys(differences)
		for _, d := range differences {
			found[pair.Name][d.KeyHash] = d.RowsHash
		}
	}
	if len(found) == 0 {
		return nil, nil
	}
	result, err := r.Inspect(ctx, j, keys)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	for _, pair := range result.Pairs {
		for d, err := range pair.Differences(reconcile.Missing | reconcile.Changed | reconcile.Extra) {
			if err != nil {
				return nil, err
			}
			if found[pair.Name][d.KeyHash] == d.RowsHash {
				unchanged = append(unchanged, history.NewAcceptance(pair, d))
			}
		}
	}
	return unchanged, nil
}

// notAccepted has a line for each thing that some pairs of a run found beside the unchanged differences.
func notAccepted(pairs []history.Pair, unchanged []history.Acceptance) (notes []string) {
	accepted := map[string]int64{}
	for _, a := range unchanged {
		accepted[a.Table] += a.Rows
	}
	for _, pair := range pairs {
		note := func(format string, args ...any) { notes = append(notes, pair.Name+": "+fmt.Sprintf(format, args...)) }
		rows := pair.RowsCounted().Total()
		switch left := rows - accepted[pair.Name]; {
		case pair.Status == reconcile.StatusError:
			note("the run failed, so nothing is accepted")
		case pair.Schema.Absent != "" && pair.Remaining > 0:
			note(`an absent table cannot be accepted; leave it out with "tables"`)
			continue
		case left > 0 && rows > history.MaxPairDifferences:
			note("%s more are not accepted, as a run remembers only %s keys of a table",
				humanize.Comma(left), humanize.Comma(history.MaxPairDifferences))
		case left > 0:
			note("%s not accepted: changed or repaired since the run, or accepted already", humanize.Comma(left))
		}
		if pair.Status == reconcile.StatusDrift && pair.Remaining > rows+pair.Counts.InFlight {
			note(`a difference in columns or structure cannot be accepted; use "ignore" or "fail_on"`)
		}
	}
	return notes
}
