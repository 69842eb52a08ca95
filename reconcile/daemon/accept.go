package daemon

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/job"
	"github.com/reconcile/reconcile/reconcile/report"
	"github.com/reconcile/reconcile/reconcile/value"
)

// anyRows is every kind of row that differs.
const anyRows = reconcile.Missing | reconcile.Changed | reconcile.Extra

// AcceptRequest says which differences to accept, and why.
type AcceptRequest struct {
	Selection
	// Run is the run that found them. 0 is the job's latest.
	Run        int64
	Reason, By string
	// Until is a span such as 7d, a date or a time. Without it they stay accepted.
	Until string
}

// AcceptOutcome is what a request has accepted.
type AcceptOutcome struct {
	Run      int64                `json:"run"`
	Accepted []history.Acceptance `json:"accepted"`
	// Notes says what else the run found in the selected tables, and why that is not accepted.
	Notes []string `json:"notes,omitempty"`
}

// accept reads the selected differences of a run again, and accepts those that are still just as it found them.
func (r *recorder) accept(
	ctx context.Context, setup *setup, j *config.Job, ask AcceptRequest, dryRun bool,
) (outcome AcceptOutcome, err error) {
	if strings.TrimSpace(ask.Reason) == "" {
		return outcome, badRequest{errors.New("give a reason")}
	}
	until, err := parseUntil(ask.Until)
	if err != nil {
		return outcome, err
	}
	run, err := r.runToAccept(ctx, j.Name, ask.Run)
	if err != nil {
		return outcome, err
	}
	pairs := slices.DeleteFunc(run.Pairs, func(pair history.Pair) bool { return !ask.hasTable(pair.Name) })
	if len(pairs) == 0 {
		return outcome, badRequest{fmt.Errorf("run %d has no such table", run.ID)}
	}
	unchanged, err := r.stillAsFound(ctx, setup, j, run.ID, pairs)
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
		return outcome, badRequest{errors.New(strings.Join(lines, "\n"))}
	}
	for i := range outcome.Accepted {
		a := &outcome.Accepted[i]
		a.Run, a.Reason, a.By, a.Until = run.ID, strings.TrimSpace(ask.Reason), ask.By, until
	}
	if dryRun {
		return outcome, nil
	}
	return outcome, r.store.Accept(ctx, j.Name, outcome.Accepted)
}

// parseUntil takes a date or a time that has no zone in the machine's.
func parseUntil(text string) (until time.Time, err error) {
	var end config.Since // It has the same spellings.
	switch {
	case text == "":
		return until, nil
	case end.UnmarshalText([]byte("until="+text)) != nil:
		return until, badRequest{fmt.Errorf("until: want a span or a date, such as 7d or 2027-01-31, not %q", text)}
	case end.Span > 0:
		return time.Now().Add(end.Span).Truncate(time.Millisecond), nil
	}
	until = end.Time
	if t := end.Time; end.Local {
		until = time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, time.Local)
	}
	if !until.After(time.Now()) {
		return until, badRequest{fmt.Errorf("until: %s has passed", text)}
	}
	return until, nil
}

func (r *recorder) runToAccept(ctx context.Context, name string, id int64) (history.Run, error) {
	if id == 0 {
		standing, err := r.store.Standing(ctx, name)
		if err != nil || standing.Last == nil {
			return history.Run{}, cmp.Or[error](err, badRequest{fmt.Errorf("%s has not run yet", name)})
		}
		id = standing.Last.ID
	}
	run, err := r.store.Run(ctx, id)
	switch {
	case err != nil:
	case run.Job != name:
		err = badRequest{fmt.Errorf("run %d is of %s, not of %s", id, run.Job, name)}
	case len(run.Pairs) == 0:
		err = badRequest{fmt.Errorf("run %d has no result, as it is %s", id, run.Status)}
	}
	return run, err
}

// stillAsFound returns the differences that a run found in some pairs, and that are now just the same.
func (r *recorder) stillAsFound(
	ctx context.Context, setup *setup, j *config.Job, run int64, pairs []history.Pair,
) (unchanged []history.Acceptance, err error) {
	found, keys := map[string]map[reconcile.Hash]reconcile.Hash{}, map[string][]value.Cells{}
	for _, pair := range pairs {
		if pair.Status != reconcile.StatusDrift {
			continue
		}
		differences, err := r.store.Differences(ctx, j.Name, pair.Name)
		if err != nil {
			return nil, err
		}
		differences = slices.DeleteFunc(differences, func(d history.Difference) bool { return d.FirstRun > run })
		if len(differences) == 0 {
			continue
		}
		found[pair.Name], keys[pair.Name] = map[reconcile.Hash]reconcile.Hash{}, keysOf(differences)
		for _, d := range differences {
			found[pair.Name][d.KeyHash] = d.RowsHash
		}
	}
	if len(found) == 0 {
		return nil, nil
	}
	result, err := r.inspect(ctx, setup, j, keys)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	for _, pair := range result.Pairs {
		for d, err := range pair.Differences(anyRows) {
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

// keysOf returns the keys by which differences can be looked up, or nil if one of them cannot.
func keysOf(differences []history.Difference) (keys []value.Cells) {
	for _, d := range differences {
		if d.Key == nil {
			return nil
		}
		keys = append(keys, d.Key)
	}
	return keys
}

// inspect compares some pairs of a job as they are now, as [job.Review.Only] says. The caller closes the result.
func (r *recorder) inspect(
	ctx context.Context, setup *setup, j *config.Job, only map[string][]value.Cells,
) (*reconcile.Result, error) {
	if j.Compare != nil {
		return nil, badRequest{fmt.Errorf(`%s is a "compare" job, which has no source and target`, j.Name)}
	}
	result := r.execute(ctx, request{setup: setup, job: j, only: only, options: job.Options{DryRun: true, Aside: true}})
	for _, pair := range result.Pairs {
		_, asked := only[pair.Name]
		if pair.Status == reconcile.StatusError && (asked || len(result.Pairs) == 1) {
			result.Close()
			return nil, fmt.Errorf("cannot read the rows of %s: %w", pair.Name, pair.Err)
		}
	}
	return result, nil
}

// notAccepted has a line for each thing that some pairs of a run found beside the unchanged differences.
func notAccepted(pairs []history.Pair, unchanged []history.Acceptance) (notes []string) {
	accepted := map[string]int64{}
	for _, a := range unchanged {
		accepted[a.Table] += a.Rows
	}
	for _, pair := range pairs {
		note := func(format string, args ...any) { notes = append(notes, pair.Name+": "+fmt.Sprintf(format, args...)) }
		rows := report.RowsCounted(pair.Summary).Total()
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

func (r *recorder) acceptances(ctx context.Context, name string, selection Selection) ([]history.Acceptance, error) {
	all, err := r.store.Acceptances(ctx, name)
	if err != nil {
		return nil, err
	}
	return selection.pick(all, "is not accepted")
}
