package repair

import (
	"context"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/diff"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/load"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
)

// lookup is a way to read a side's rows again.
type lookup struct {
	side int
	// from is the side's dataset, or that as a transaction sees it.
	from dataset.Dataset
	sel  dataset.Selection
}

func (p *writePass) lookup(n int, from dataset.Dataset) lookup {
	return lookup{n, from, p.selection(n)}
}

// where returns the lookup under another filter.
func (l lookup) where(condition string) lookup {
	l.sel.Where = condition
	return l
}

// readAgain returns the rows that a lookup finds for some findings' keys, and perhaps others. The caller resets them.
func (p *writePass) readAgain(ctx context.Context, l lookup, findings *extsort.Sorter) (*extsort.Sorter, error) {
	side, rows := *p.table.columns.Sides[l.side], p.table.env.Memory.NewSorter()
	side.Dataset = l.from
	err := load.ByKey(ctx, p.table.env, p.table.columns, &side, l.sel,
		diff.KeysOf(findings, p.table.differences.Len()), rows)
	if err != nil {
		rows.Reset()
	}
	return rows, err
}

// filterFindings reads a side again for the keys of some findings, and returns the findings for which keep is true.
// Keep gets the rows that the side now has for the key. Where whole rows are matched, it gets only their number as
// copies, and as kept the number of that key's findings that it has kept so far.
func (p *writePass) filterFindings(
	ctx context.Context,
	l lookup,
	findings *extsort.Sorter,
	keep func(f *diff.Row, now *extsort.Group, copies, kept int64) bool,
) (*extsort.Sorter, error) {
	rows, err := p.readAgain(ctx, l, findings)
	if err != nil {
		return nil, err
	}
	defer rows.Reset()
	var encoded []byte
	var f diff.Row
	kept := p.table.env.Memory.NewSorter()
	streams := []extsort.Stream{findings.Stream(), rows.Stream()}
	err = extsort.Join(ctx, streams, func(key []byte, groups []extsort.Group) error {
		var copies int64
		if len(p.table.columns.Key) == 0 {
			copies = groups[1].Count()
		}
		for before := kept.Len(); groups[0].Present(); groups[0].Skip() {
			f = diff.DecodeRow(key, groups[0].First())
			if !keep(&f, &groups[1], copies, kept.Len()-before) {
				continue
			}
			if err := f.AddTo(kept, &encoded); err != nil {
				return err
			}
		}
		return nil
	})
	if err == nil {
		err = kept.Finish()
	}
	if err != nil {
		kept.Reset()
	}
	return kept, err
}

// selection is how a side is read again, within its filter. The target's rows are whole where
// an undo script restores them, and where more than the key is needed to tell them from those outside.
func (p *writePass) selection(n int) dataset.Selection {
	sel := p.table.columns.Sides[n].Selection
	if n == mapping.Target &&
		(p.operation != dataset.Insert || sel.Where != "" && (p.table.undo != nil || p.table.info.WiderKey != nil)) {
		sel.Columns = dataset.ColumnNames(p.table.info.Columns)
	}
	return sel
}
