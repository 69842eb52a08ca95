package diff

import (
	"context"

	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/pattern"
	"github.com/reconcile/reconcile/reconcile/value"
)

// differ turns the rows of each key into findings. Each goroutine has its own.
type differ struct {
	columns  *mapping.Mapping
	comparer mapping.Comparer
	found    *Findings
	tally    tally
	walk     *pattern.Walk
	kept     keptRows
	// flushed counts the equal rows that are no longer in tally.
	flushed int64
	// keys, if set, collects the keys that differ.
	keys *keyList
	// onAgreed, if set, is given each key without a difference.
	onAgreed func(key []byte)
	// driftedKeys counts the keys with any difference.
	driftedKeys int64

	// counts is for the key at hand.
	counts    drift.Counts
	positions []int
	content   []byte
	typed     [2]value.Cells
	// copies and leftovers hold each side's rows of a repeated key.
	copies, leftovers [2]*extsort.Sorter
}

func (c *Comparison) newDiffer(found *Findings) *differ {
	sorters := func() [2]*extsort.Sorter {
		return [2]*extsort.Sorter{c.env.Memory.NewSorter(), c.env.Memory.NewSorter()}
	}
	d := &differ{
		columns:   c.columns,
		comparer:  mapping.NewComparer(c.columns),
		found:     found,
		tally:     tally{columns: make([]int64, len(c.columns.Columns))},
		copies:    sorters(),
		leftovers: sorters(),
		walk:      c.order.NewWalk(),
		onAgreed:  c.watchAccepted(),
	}
	if !c.rechecks() {
		d.tally.values = pattern.NewValues(c.columns)
	}
	return d
}

// compareKey compares the source's and the target's rows of one key.
func (d *differ) compareKey(ctx context.Context, key []byte, a, b *extsort.Group) (err error) {
	d.counts = drift.Counts{}
	switch sides := d.columns.Sides; {
	case a.Repeats() || b.Repeats():
		err = d.compareRepeated(ctx, key, [2]*extsort.Group{a, b})
	case !a.Present() && !b.Present():
	case d.found.kinds&drift.Equal == 0 && d.columns.Identical(a.First(), b.First()):
		d.tally.agree(1)
		d.walk.Shared(key, 1)
		d.noteAgreed(key)
		return nil
	default:
		err = d.compareRows(Row{Key: key, Rows: [2]value.Cells{
			sides[mapping.Source].Typed(&d.typed[mapping.Source], a.First()),
			sides[mapping.Target].Typed(&d.typed[mapping.Target], b.First()),
		}})
	}
	if d.counts.Changed+d.counts.Missing+d.counts.Extra == 0 {
		d.tally.agreed.Add(d.counts)
		d.noteAgreed(key)
	} else {
		d.tally.drifted.Add(d.counts)
		d.driftedKeys++
	}
	return err
}

func (d *differ) noteAgreed(key []byte) {
	if d.onAgreed != nil {
		d.onAgreed(key)
	}
}

// compareRows gives a status to a row or a pair of rows, and records it.
func (d *differ) compareRows(f Row) error {
	switch {
	case f.Rows[mapping.Target] == nil:
		f.Status = drift.Missing
		d.counts.Add(drift.Counts{Source: 1, Missing: 1})
	case f.Rows[mapping.Source] == nil:
		f.Status = drift.Extra
		d.counts.Add(drift.Counts{Target: 1, Extra: 1})
	default:
		d.counts.Source++
		d.counts.Target++
		d.positions = d.comparer.Changed(d.positions[:0], f.Rows[mapping.Source], f.Rows[mapping.Target])
		if len(d.positions) == 0 {
			f.Status = drift.Equal
			d.counts.Equal++
			break
		}
		f.Status = drift.Changed
		d.counts.Changed++
		for _, i := range d.positions {
			d.tally.columns[i]++
		}
	}
	d.observe(&f)
	if d.keys != nil && d.keys.complete() && f.Status != drift.Equal {
		d.keys.add(f.AnyRow().Pick(nil, d.columns.Key))
	}
	if d.found.kinds&f.Status == 0 || d.kept.isPast(d.found.limit, &f, d.positions) {
		return nil
	}
	return d.found.add(f, d.positions...)
}

// compareRepeated treats a key's rows as multisets: identical copies pair off
// first, then the rest in the order of their content. The sorters keep that
// within the memory budget however many rows there are.
func (d *differ) compareRepeated(ctx context.Context, key []byte, groups [2]*extsort.Group) error {
	defer d.resetSorters()
	if len(d.columns.Key) > 0 {
		d.counts.DuplicateKeys = 1
	}
	for n, g := range groups {
		for cells := range g.Rows() {
			cells = d.columns.Sides[n].Typed(&d.typed[n], cells)
			d.content = d.columns.AppendContent(d.content[:0], cells)
			if err := d.copies[n].Add(d.content, cells); err != nil {
				return err
			}
		}
	}
	err := joinSorters(ctx, d.copies, func(_ []byte, same []extsort.Group) error {
		return d.pairIdentical(key, same)
	})
	if err != nil {
		return err
	}
	return joinSorters(ctx, d.leftovers, func(_ []byte, rest []extsort.Group) (err error) {
		for err == nil && (rest[mapping.Source].Present() || rest[mapping.Target].Present()) {
			err = d.pairNext(key, rest)
		}
		return err
	})
}

// pairIdentical pairs off the two sides' copies of one row, and sets aside those that are left over.
func (d *differ) pairIdentical(key []byte, same []extsort.Group) error {
	for same[mapping.Source].Present() && same[mapping.Target].Present() {
		if err := d.pairNext(key, same); err != nil {
			return err
		}
	}
	for n := range same {
		for cells := range same[n].Rows() {
			if err := d.leftovers[n].Add(nil, cells); err != nil {
				return err
			}
		}
	}
	return nil
}

// pairNext compares the next row of each side's group, of which one may be empty, and moves past them.
func (d *differ) pairNext(key []byte, groups []extsort.Group) error {
	a, b := &groups[mapping.Source], &groups[mapping.Target]
	earlier := d.counts.Equal + d.counts.Missing
	err := d.compareRows(Row{Key: key, Repeated: true, Earlier: earlier, Rows: [2]value.Cells{a.First(), b.First()}})
	a.Skip()
	b.Skip()
	return err
}

func joinSorters(ctx context.Context, sorters [2]*extsort.Sorter, visit func([]byte, []extsort.Group) error) error {
	if sorters[mapping.Source].Len()+sorters[mapping.Target].Len() == 0 {
		return nil
	}
	for n := range sorters {
		if err := sorters[n].Finish(); err != nil {
			return err
		}
	}
	return extsort.Join(ctx, []extsort.Stream{sorters[mapping.Source].Stream(), sorters[mapping.Target].Stream()},
		visit)
}

func (d *differ) resetSorters() {
	for n := range d.copies {
		d.copies[n].Reset()
		d.leftovers[n].Reset()
	}
}

// flush hands the counts so far to the differ's findings, and returns them.
func (d *differ) flush() tally {
	counts := tally{agreed: d.tally.agreed, drifted: d.tally.drifted, columns: d.tally.columns}
	d.found.addTally(counts)
	d.flushed += counts.agreed.Equal
	d.tally = tally{columns: make([]int64, len(counts.columns)), values: d.tally.values}
	return counts
}

// close hands the differ's remaining counts and its patterns to its findings.
func (d *differ) close() {
	d.found.addTally(d.tally)
	d.walk.Close()
}
