package reconcile

import (
	"context"

	"github.com/reconcile/reconcile/reconcile/value"
)

// differ turns the rows of each key into findings. Each goroutine has its own.
type differ struct {
	comparer
	found *findings
	tally tally
	// driftedKeys counts the keys with any difference.
	driftedKeys int64

	// counts is for the key at hand.
	counts    Counts
	positions []int
	content   []byte
	typed     [2]value.Cells
	// copies and leftovers hold each side's rows of a repeated key.
	copies, leftovers [2]sorter
}

func (c *comparison) newDiffer(found *findings) *differ {
	empty := sorter{memory: c.env.memory}
	return &differ{
		comparer: comparer{layout: c.layout}, found: found, tally: tally{columns: make([]int64, len(c.layout.columns))},
		copies: [2]sorter{empty, empty}, leftovers: [2]sorter{empty, empty},
	}
}

// judge compares the source's and the target's rows of one key.
func (d *differ) judge(ctx context.Context, key []byte, a, b *group) (err error) {
	d.counts = Counts{}
	switch sides := d.layout.sides; {
	case a.several() || b.several():
		err = d.judgeRepeated(ctx, key, [2]*group{a, b})
	case !a.present && !b.present:
	case d.found.kinds&Equal == 0 && d.layout.identical(a.first(), b.first()):
		d.tally.agree(1)
		return nil
	default:
		err = d.judgeRows(finding{key: key, rows: [2]value.Cells{
			sides[source].typed(&d.typed[source], a.first()), sides[target].typed(&d.typed[target], b.first()),
		}})
	}
	if d.counts.Changed+d.counts.Missing+d.counts.Extra == 0 {
		d.tally.agreed.Add(d.counts)
	} else {
		d.tally.drifted.Add(d.counts)
		d.driftedKeys++
	}
	return err
}

// judgeRows gives a status to a row or a pair of rows, and records it.
func (d *differ) judgeRows(f finding) error {
	switch {
	case f.rows[target] == nil:
		f.status = Missing
		d.counts.Add(Counts{Source: 1, Missing: 1})
	case f.rows[source] == nil:
		f.status = Extra
		d.counts.Add(Counts{Target: 1, Extra: 1})
	default:
		d.counts.Source++
		d.counts.Target++
		if d.positions = d.changed(d.positions[:0], f.rows[source], f.rows[target]); len(d.positions) == 0 {
			f.status = Equal
			d.counts.Equal++
			break
		}
		f.status = Changed
		d.counts.Changed++
		for _, i := range d.positions {
			d.tally.columns[i]++
		}
	}
	if d.found.kinds&f.status == 0 {
		return nil
	}
	return d.found.add(f)
}

// judgeRepeated treats a key's rows as multisets: identical copies pair off
// first, then the rest in the order of their content. The sorters keep that
// within the memory budget however many rows there are.
func (d *differ) judgeRepeated(ctx context.Context, key []byte, groups [2]*group) error {
	defer d.resetSorters()
	if len(d.layout.key) > 0 {
		d.counts.DuplicateKeys = 1
	}
	for n, g := range groups {
		for cells := range g.rows() {
			cells = d.layout.sides[n].typed(&d.typed[n], cells)
			d.content = d.layout.appendContent(d.content[:0], cells)
			if err := d.copies[n].add(d.content, cells); err != nil {
				return err
			}
		}
	}
	pair := func(a, b *group) error {
		err := d.judgeRows(finding{key: key, repeated: true, earlier: d.counts.Equal + d.counts.Missing, rows: [2]value.Cells{a.first(), b.first()}})
		a.skip()
		b.skip()
		return err
	}
	err := joinSorters(ctx, &d.copies, func(_ []byte, same []group) error {
		for same[source].present && same[target].present {
			if err := pair(&same[source], &same[target]); err != nil {
				return err
			}
		}
		for n := range same {
			for cells := range same[n].rows() {
				if err := d.leftovers[n].add(nil, cells); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return joinSorters(ctx, &d.leftovers, func(_ []byte, rest []group) (err error) {
		for err == nil && (rest[source].present || rest[target].present) {
			err = pair(&rest[source], &rest[target])
		}
		return err
	})
}

func joinSorters(ctx context.Context, sorters *[2]sorter, visit func([]byte, []group) error) error {
	if sorters[source].count+sorters[target].count == 0 {
		return nil
	}
	for n := range sorters {
		if err := sorters[n].finish(); err != nil {
			return err
		}
	}
	return join(ctx, []stream{sorters[source].stream(), sorters[target].stream()}, visit)
}

func (d *differ) resetSorters() {
	for n := range d.copies {
		d.copies[n].reset()
		d.leftovers[n].reset()
	}
}

// close hands the differ's counts to its findings.
func (d *differ) close() { d.found.count(d.tally) }
