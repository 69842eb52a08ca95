package diff

import (
	"context"
	"errors"

	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/load"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
)

// DescendantsHoldAny reports whether a row that one side's table lacks is there, with the same values, in a table that
// inherits from it. The comparison must be for writing, so that it has kept every difference.
func (c *Comparison) DescendantsHoldAny(ctx context.Context, n int) (bool, error) {
	side, differences, rows := c.columns.Sides[n], c.Differences(), c.env.Memory.NewSorter()
	defer rows.Reset()
	whole := side.Selection
	whole.OwnRows = false
	keys := KeysOf(differences, differences.Len())
	if err := load.ByKey(ctx, c.env.WithoutProgress(), c.columns, side, whole, keys, rows); err != nil {
		return false, err
	}
	comparer, streams := mapping.NewComparer(c.columns), []extsort.Stream{differences.Stream(), rows.Stream()}
	err := extsort.Join(ctx, streams, func(key []byte, groups []extsort.Group) error {
		if !groups[0].Present() {
			return nil
		}
		found := DecodeRow(key, groups[0].First())
		if found.Rows[n] != nil {
			return nil
		}
		for row := range groups[1].Rows() {
			found.Rows[n] = row
			if len(comparer.Changed(nil, found.Rows[mapping.Source], found.Rows[mapping.Target])) == 0 {
				return work.ErrStop
			}
		}
		return nil
	})
	return errors.Is(err, work.ErrStop), work.IgnoreStop(err)
}
