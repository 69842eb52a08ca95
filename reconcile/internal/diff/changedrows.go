package diff

import (
	"context"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/load"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/pattern"
	"github.com/reconcile/reconcile/reconcile/value"
)

// tracksRows reports whether each side can give its changed rows whole, and such a row is all that it has for its key.
func (c *Comparison) tracksRows() bool {
	unfit := func(s *mapping.Side) bool {
		_, ok := s.Dataset.(dataset.RowTracker)
		return !ok || s.Selection.Where != "" || !s.UniqueKey()
	}
	return !slices.ContainsFunc(c.pass.checkpoint.Marks, byVersions) && !c.columns.FoldsKey() &&
		!slices.ContainsFunc(c.columns.Sides, unfit)
}

// compareChangedRows has a differ compare the rows that have changed on either side, and the carried keys. Each side
// has read its own changed rows, and looks up only the other keys.
func (c *Comparison) compareChangedRows(
	ctx context.Context, changed [2]*extsort.Sorter, carried *candidates, d *differ,
) error {
	if err := carried.sorter.Finish(); err != nil {
		return err
	}
	wanted := func() []extsort.Stream {
		return []extsort.Stream{
			changed[mapping.Source].Stream(), changed[mapping.Target].Stream(), carried.sorter.Stream(),
		}
	}
	others, err := c.lookUpUnread(ctx, wanted())
	defer resetAll(others)
	if err != nil {
		return err
	}
	d.walk.Begin([]pattern.Interval{{}}) // Other keys may lie anywhere between these.
	streams := append(wanted(), others[mapping.Source].Stream(), others[mapping.Target].Stream())
	return extsort.Join(ctx, streams, func(key []byte, groups []extsort.Group) error {
		own, isCarried, lookedUp := groups[:2], groups[2].Present(), groups[3:]
		if !isCarried && !own[mapping.Source].Present() && !own[mapping.Target].Present() {
			return nil
		}
		rows := func(n int) *extsort.Group {
			if wasRead(&own[n]) {
				return &own[n]
			}
			return &lookedUp[n]
		}
		return d.compareKey(ctx, key, rows(mapping.Source), rows(mapping.Target))
	})
}

// wasRead reports whether a side's changed rows have a key's row. One that was edited meanwhile can come twice, and is
// then looked up.
func wasRead(g *extsort.Group) bool { return g.Present() && !g.Repeats() }

// loadChangedRows reads each side's changed rows, and updates its key set if it has one. The caller resets the rows,
// also after an error.
func (c *Comparison) loadChangedRows(ctx context.Context) ([2]*extsort.Sorter, [2]keySetUpdate, error) {
	var rows [2]*extsort.Sorter
	var updates [2]keySetUpdate
	var loaders [2]*load.Loader
	for n, s := range c.columns.Sides {
		loaders[n] = load.New(c.env, c.columns, s)
		rows[n] = loaders[n].Rows
	}
	from, to := c.pass.baseline.Marks, c.pass.checkpoint.Marks
	err := mapping.OnBothSides(ctx, func(ctx context.Context, n int) error {
		side := c.columns.Sides[n]
		return onSide(n, loaders[n].Load(ctx, func(sink dataset.Sink) (err error) {
			left := c.maxCandidates()
			limited := func(row value.Cells) error {
				left--
				if left < 0 {
					return errManyChanges
				}
				return sink(row)
			}
			if c.hasKeySets() {
				updates[n], err = c.updateKeySet(ctx, n, limited)
				return err
			}
			return side.Dataset.(dataset.RowTracker).ChangedRows(ctx, side.Selection, from[n], to[n], limited)
		}))
	})
	return rows, updates, err
}

// lookUpUnread returns each side's rows for the keys that it has not read. wanted is the source's changed rows, the
// target's, and the carried keys.
func (c *Comparison) lookUpUnread(ctx context.Context, wanted []extsort.Stream) ([2]*extsort.Sorter, error) {
	rows := [2]*extsort.Sorter{c.env.Memory.NewSorter(), c.env.Memory.NewSorter()}
	unread := [2]*candidates{c.newCandidates(), c.newCandidates()}
	defer resetAll([2]*extsort.Sorter{unread[mapping.Source].sorter, unread[mapping.Target].sorter})
	err := extsort.Join(ctx, wanted, func(key []byte, groups []extsort.Group) error {
		var row value.Cells
		switch own := groups[:2]; {
		case own[mapping.Source].Present():
			row = own[mapping.Source].First()
		case own[mapping.Target].Present():
			row = own[mapping.Target].First()
		default:
			carried := DecodeRow(key, groups[2].First())
			row = carried.AnyRow()
		}
		for n, keys := range unread {
			if wasRead(&groups[n]) {
				continue
			}
			if err := keys.add(row.Pick(nil, c.columns.Key)); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return rows, err
	}
	return rows, mapping.OnBothSides(ctx, func(ctx context.Context, n int) error {
		keys, side := unread[n].sorter, c.columns.Sides[n]
		if err := keys.Finish(); err != nil {
			return err
		} else if keys.Len() == 0 {
			return rows[n].Finish()
		}
		return load.ByKey(ctx, c.env, c.columns, side, side.Selection, KeysOf(keys, keys.Len()), rows[n])
	})
}
