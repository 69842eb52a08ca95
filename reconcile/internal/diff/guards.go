package diff

import (
	"context"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/value"
)

// A source that is incomplete looks like deleted rows. The checks of this file stop a pair before it writes.

// CheckMinRows fails a pair that has been read if its source has fewer than least rows, or if one of several sources
// has fewer than its own minimum.
func (c *Comparison) CheckMinRows(ctx context.Context, least int64) error {
	// Only a whole pass in one run has counted the source as it is now.
	coverage := c.Coverage()
	whole := coverage.Scope == drift.ScopeFull || coverage.Scope == drift.ScopeKeys
	counted := coverage.PassBegan.IsZero() && (whole || c.Counts().Source >= least)
	return c.checkMinRows(ctx, least, !counted)
}

func (c *Comparison) checkMinRows(ctx context.Context, least int64, countAgain bool) (err error) {
	rows, source := c.Counts().Source, c.columns.Sides[mapping.Source]
	if countAgain && !source.HasNoColumns() {
		if rows, err = countUpTo(ctx, source.Dataset, source.Selection, least); err != nil {
			return err
		}
	}
	if rows < least {
		return c.env.Spelling.Errorf("the source has too few rows: %d, where --min-rows is %d; "+
			"check that it was loaded whole", rows, least)
	}
	composite, ok := source.Dataset.(dataset.Composite)
	if !ok {
		return nil
	}
	for _, m := range composite.Shards() {
		if m.MinRows == nil {
			continue
		}
		if rows, err = countUpTo(ctx, m.Dataset, source.Selection, *m.MinRows); err != nil {
			return err
		}
		if rows < *m.MinRows {
			return fmt.Errorf("the source %s has too few rows: %d, where its min_rows is %d; "+
				"check that it was loaded whole", m.Name, rows, *m.MinRows)
		}
	}
	return nil
}

// CheckDeletes fails a pair whose extra rows may not have been deleted from the source. Call it after the last
// reading, since a source can be emptied while the rows settle. least is as for [Comparison.CheckMinRows], and
// bySource is from [Comparison.CountBySource].
func (c *Comparison) CheckDeletes(ctx context.Context, least int64, bySource []drift.SourceCounts) error {
	if c.Counts().Extra == 0 || len(c.columns.Key) == 0 {
		return nil
	}
	if err := c.checkMinRows(ctx, least, true); err != nil {
		return err
	}
	if err := c.checkEmptySources(ctx, bySource); err != nil {
		return err
	}
	return c.checkOthersRows()
}

// checkEmptySources fails if one of several sources is empty, as after a failed export, and extra rows may be its own.
func (c *Comparison) checkEmptySources(ctx context.Context, bySource []drift.SourceCounts) error {
	if c.sources() == nil {
		return nil
	}
	ownersKnown, unfiltered := c.ownerByConstants() != nil, c.columns.Sides[mapping.Source].Selection
	unfiltered.Where = ""
	for i, m := range c.sources().Shards() {
		if m.MinRows != nil || ownersKnown && bySource[i].Extra == 0 {
			continue
		}
		rows, err := countUpTo(ctx, m.Dataset, unfiltered, 1)
		if err != nil {
			return err
		}
		if rows == 0 {
			return fmt.Errorf(`the source %s is empty, so its rows would seem to be deleted: `+
				`load it again, or if that is as it should be, give it "min_rows: 0" in "sources"`, m.Name)
		}
	}
	return nil
}

// checkOthersRows fails if an extra row has a value that no source gives to a constant column, as the rows of another
// shard do. A filter on the target says which rows are the source's, and so lifts this check.
func (c *Comparison) checkOthersRows() error {
	constants := c.constants(c.allColumns())
	if constants.Positions == nil || c.columns.Sides[mapping.Target].Filtered() {
		return nil
	}
	var scratch []byte
	return EachRow(c.Differences(), func(f *Row) error {
		for i, position := range constants.Positions {
			column := c.columns.Columns[position]
			isSet := func(values value.Cells) bool {
				return column.Domain().Equal(values.At(i), f.Rows[mapping.Target].At(position), &scratch)
			}
			if f.Status == drift.Extra && !slices.ContainsFunc(constants.Values, isSet) {
				return c.env.Spelling.Errorf("a row to delete has another value in %q than the constant, so it may "+
					"be another source's: put that column in --key, or select this source's rows with "+
					"--target-where (1=1 for all)", column.Name)
			}
		}
		return nil
	})
}

// countUpTo counts the selected rows of a source, and stops at a limit, so that its cost does not grow with the table.
func countUpTo(
	ctx context.Context, source dataset.Dataset, sel dataset.Selection, limit int64,
) (rows int64, err error) {
	if limit == 0 || len(sel.Columns) == 0 {
		return 0, nil
	}
	sel.Columns, sel.Key, sel.Since = sel.Columns[:1], nil, nil
	err = work.RetryCall(ctx, func() error {
		rows = 0
		return work.IgnoreStop(source.Scan(ctx, sel, func(value.Cells) error {
			rows++
			if rows >= limit {
				return work.ErrStop
			}
			return nil
		}))
	})
	if err != nil {
		return 0, fmt.Errorf("source: %w", err)
	}
	return rows, nil
}
