package diff

import (
	"context"
	"fmt"

	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/value"
)

// CheckMinRows fails a pair that has been read if its source has fewer than least rows.
func (c *Comparison) CheckMinRows(ctx context.Context, least int64) (err error) {
	rows := c.Counts().Source
	// Only a whole pass in one run has counted the source as it is now.
	coverage := c.Coverage()
	whole := coverage.PassBegan.IsZero() && (coverage.Scope == drift.ScopeFull || coverage.Scope == drift.ScopeKeys)
	source := c.Mapping().Sides[mapping.Source]
	if least > 0 && (!whole && rows < least || !coverage.PassBegan.IsZero()) && !source.HasNoColumns() {
		rows, err = work.Retry(ctx, func() (int64, error) { return countUpTo(ctx, source, least) })
		if err != nil {
			return fmt.Errorf("source: %w", err)
		}
	}
	if rows < least {
		return c.env.Spelling.Errorf("the source has too few rows: %d, where --min-rows is %d; "+
			"check that it was loaded whole", rows, least)
	}
	return nil
}

// countUpTo counts a side's rows, and stops at a limit, so that its cost does not grow with the table.
func countUpTo(ctx context.Context, side *mapping.Side, limit int64) (rows int64, err error) {
	sel := side.Selection
	sel.Columns, sel.Key, sel.Since = sel.Columns[:1], nil, nil
	err = side.Dataset.Scan(ctx, sel, func(value.Cells) error {
		if rows++; rows >= limit {
			return work.ErrStop
		}
		return nil
	})
	return rows, work.IgnoreStop(err)
}
