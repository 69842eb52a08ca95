package reconcile

import (
	"errors"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/diff"
)

// Result is the outcome of a run. Close it to release the listed rows.
type Result struct {
	// Pairs is in the order given to [Run].
	Pairs []*PairResult
	// LeftOut is what two whole databases hold beside the pairs. It is set by the caller that paired their tables.
	LeftOut []Omission
	// Started and Finished are the times of the run. Version is that of the program, and is set by the caller.
	Started, Finished time.Time
	Version           string
}

// Status is the worst of the pairs' verdicts.
func (r *Result) Status() Status {
	worst := 0
	for _, pair := range r.Pairs {
		worst = max(worst, slices.Index(Statuses, pair.Status))
	}
	return Statuses[worst]
}

// Close frees the memory and the temporary files behind [PairResult.Rows].
func (r *Result) Close() {
	for _, pair := range r.Pairs {
		if pair.findings != nil {
			pair.findings.Release()
		}
	}
}

// Spill moves the listed rows from memory to temporary files, unless they are
// few. It is for a result that must wait while others are made.
func (r *Result) Spill() error {
	for _, pair := range r.Pairs {
		if pair.rows == nil {
			continue
		}
		if err := pair.findings.Spill(); err != nil {
			return err
		}
	}
	return nil
}

// PairResult is the outcome for one pair.
type PairResult struct {
	Summary
	// Err is the cause of [StatusError].
	Err error
	// Columns describes the cells of each [Finding], under the names they were matched by.
	Columns []Column
	// KeyColumns holds the positions in Columns of the key.
	KeyColumns []int
	// Rejections holds the first of the rows that the target would not take.
	Rejections []Rejection
	// RejectionGroups counts all such rows by their reason, the commonest first.
	RejectionGroups []RejectionGroup
	// Terms is what was compared, and under which options.
	Terms Terms
	// Conflicts holds the first conflicts in each field, for a job that merges.
	Conflicts []Conflict
	// Sightings has an entry for each key of [Review.Accepted] that was compared, as it was before any write.
	Sightings map[Hash]Sighting

	keySamples func() KeySamples
	rows       iter.Seq2[Finding, error]
	sample     func(limit int) iter.Seq2[Finding, error]
	remaining  func(Drift) iter.Seq2[Difference, error]
	findings   *diff.Findings
	// detailsWithValues has an entry for each of the patterns.
	detailsWithValues []string
}

// Rows yields the rows that [Pair.Which] and [Pair.Limit] ask for, in key
// order, with masked values hidden. It may be called more than once.
func (r *PairResult) Rows() iter.Seq2[Finding, error] {
	if r.rows == nil {
		return func(func(Finding, error) bool) {}
	}
	return r.rows
}

// Sample is [PairResult.Rows] for a person to read. Where there are more rows than limit or [Pair.Limit], it takes
// not the first, but some of each kind, changed column and outcome. A limit of 0 is none.
func (r *PairResult) Sample(limit int) iter.Seq2[Finding, error] {
	if r.sample == nil {
		return r.Rows()
	}
	return r.sample(limit)
}

// Differences yields, in key order, the keys that still have rows of some kinds after the run's writes. It heeds
// neither [Pair.Which] nor [Pair.Limit], hides masked values, and yields none without [Pair.Review].
func (r *PairResult) Differences(kinds Drift) iter.Seq2[Difference, error] {
	if r.remaining == nil {
		return func(func(Difference, error) bool) {}
	}
	return r.remaining(kinds)
}

// PatternsWithValues returns [Summary.Patterns] with details that may quote keys and values, though no masked one.
func (r *PairResult) PatternsWithValues() []Pattern {
	patterns := slices.Clone(r.Patterns)
	for i, detail := range r.detailsWithValues {
		patterns[i].Detail = detail
	}
	return patterns
}

// KeySamples returns none for a pair that has failed.
func (r *PairResult) KeySamples() KeySamples {
	if r.keySamples == nil {
		return KeySamples{}
	}
	return r.keySamples()
}

// Shareable returns the summary with any [SensitiveError] in its plain form, for alerts and logs.
func (r *PairResult) Shareable() Summary {
	summary := r.Summary
	if quoting, ok := errors.AsType[*dataset.SensitiveError](r.Err); ok {
		summary.Error = strings.ReplaceAll(summary.Error, quoting.Error(), quoting.Plain)
	}
	return summary
}
