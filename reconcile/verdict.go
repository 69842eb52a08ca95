package reconcile

import (
	"cmp"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/internal/diff"
	"github.com/reconcile/reconcile/reconcile/internal/pattern"
	"github.com/reconcile/reconcile/reconcile/internal/repair"
	"github.com/reconcile/reconcile/reconcile/internal/tally"
)

// conclude gives the pair's result. A pair whose reading failed has no counts and no rows.
func (p *pairRun) conclude() *PairResult {
	c, planned := p.comparison, p.comparison.Describe()
	r := &PairResult{
		Summary:    p.describe(),
		Err:        p.task.Err,
		Columns:    planned.Columns,
		KeyColumns: planned.KeyColumns,
		findings:   c.Findings(),
	}
	r.Seconds = p.task.Elapsed.Seconds()
	if r.Err == nil {
		r.keySamples = c.KeySamples
		r.Err = r.addPatterns(c)
	}
	if r.Err != nil {
		r.Status, r.Error = StatusError, r.Err.Error()
	}
	if r.Err != nil && p.outcome == nil {
		return r
	}
	r.rows, r.sample, r.remaining, r.Counts = c.Rows(), c.Sample, c.Remaining, c.Counts()
	r.Sources, r.Sightings = p.sources, c.Sightings()
	for i, rows := range c.ChangedRows() {
		if rows > 0 {
			r.ChangedColumns = append(r.ChangedColumns, ColumnCount{Column: r.Columns[i].Name, Rows: rows})
		}
	}
	slices.SortStableFunc(r.ChangedColumns, func(a, b ColumnCount) int { return cmp.Compare(b.Rows, a.Rows) })

	var outcome repair.Outcome
	if p.outcome != nil {
		outcome = *p.outcome
		r.addWrites(outcome)
	}
	sourceDatabase, _, _ := strings.Cut(r.Source, "#")
	targetDatabase, _, _ := strings.Cut(r.Target, "#")
	left := p.tally().Left(sourceDatabase == targetDatabase)
	if p.again != nil {
		r.CountsAfter = new(p.again.Counts())
	}
	left.Schema += int64(len(r.Schema.Structure))
	if r.Err == nil && r.Schema.Absent == "" {
		r.Warnings = append(r.Warnings, p.advice().OnRows(left, r.Patterns)...)
	}
	r.Remaining, r.NotCounted = tally.Count(left, outcome.Unwritten, p.pair.FailOn)
	switch {
	case r.Err != nil:
	case r.Remaining > 0:
		r.Status = StatusDrift
	case r.Unfinished:
		r.Status = StatusIncomplete
	case outcome.Repaired != Amounts{}:
		r.Status = StatusRepaired
	case r.Scope == ScopeKeys:
		r.Status = StatusKeysMatch
	default:
		r.Status = StatusEqual
	}
	return r
}

func (r *PairResult) addPatterns(c *diff.Comparison) error {
	patterns, err := c.Patterns()
	slices.SortStableFunc(patterns, func(a, b pattern.Found) int { return cmp.Compare(b.Rows, a.Rows) })
	for _, found := range patterns {
		r.Patterns = append(r.Patterns, found.Pattern)
		r.detailsWithValues = append(r.detailsWithValues, found.DetailWithValues)
	}
	return err
}

func (r *PairResult) addWrites(outcome repair.Outcome) {
	r.Rejections, r.CreateTable, r.Undo = outcome.Rejections, outcome.CreateTable, outcome.Undo
	r.RejectionGroups = outcome.RejectionGroups
	r.Warnings = append(r.Warnings, outcome.Warnings...)
	if outcome.Planned {
		r.Planned = &outcome.Writes
	} else {
		r.Writes = outcome.Writes
	}
}
