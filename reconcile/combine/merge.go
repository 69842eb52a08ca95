package combine

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/option"
	"github.com/reconcile/reconcile/reconcile/value"
)

// candidate is one record of the key that is being merged. Its text is converted to its column's type only when a
// value has to be compared or shown.
type candidate struct {
	side *mapping.Side
	// dataset is the position of the record's dataset, and repeat counts that dataset's earlier records of the key.
	dataset, repeat int
	cells           value.Cells
	values          []value.Value
	// recency is the record's value of [Operation.Newest] as a sort key: the greater, the newer. It is empty for
	// NULL.
	recency []byte
}

// merger holds the buffers of a merge from one key to the next.
type merger struct {
	// candidates is in the order of the datasets' priority until rank sorts it. The elements between its length and
	// its capacity are kept for reuse.
	candidates []*candidate
	merged     []value.Value
	offers     []Offer
	// key holds a conflict's key, chosen the merged values that were typed, and scratch any others.
	key, chosen, scratch value.Cells
}

// maxCandidates is how many records of one key are held, beyond those that decide a field.
const maxCandidates = 1024

// merge emits the merged record of one key, and reports its conflicts.
func (p *pass) merge(groups []extsort.Group) error {
	p.candidates = p.candidates[:0]
	allIdentical := p.allIdentical(groups)
	for n := range groups {
		if p.op.PreferLast {
			n = len(groups) - 1 - n
		}
		for repeat := 0; groups[n].Present() && (!allIdentical || len(p.candidates) == 0); repeat++ {
			if err := p.addCandidate(n, repeat, groups[n].First()); err != nil {
				return err
			}
			groups[n].Skip()
		}
	}
	p.rank()
	p.selected[p.candidates[0].dataset]++
	p.merged, p.chosen = p.merged[:0], p.chosen[:0]
	for i, compared := range p.compared {
		winner, rival := p.candidates[0], (*candidate)(nil)
		if compared {
			winner, rival = p.pickWinner(i)
		}
		p.merged = append(p.merged, winner.typed(&p.chosen, i))
		if rival == nil {
			continue
		}
		p.byField[i]++
		if p.conflict != nil {
			if err := p.reportConflict(i, winner, rival); err != nil {
				return err
			}
		}
	}
	return p.emit(p.show(p.merged))
}

// allIdentical reports whether a key's records are all the same, so that only the first need be looked at.
func (p *pass) allIdentical(groups []extsort.Group) bool {
	var first value.Cells
	for n := range groups {
		row := groups[n].First()
		switch {
		case groups[n].Repeats(), first != nil && row != nil && !p.columns.Identical(first, row):
			return false
		case first == nil:
			first = row
		}
	}
	return true
}

// addCandidate makes a dataset's row the last candidate.
func (p *pass) addCandidate(n, repeat int, row value.Cells) error {
	if len(p.candidates) >= maxCandidates+2*len(p.compared) {
		p.dropIndecisive()
	}
	last := len(p.candidates)
	p.candidates = slices.Grow(p.candidates, 1)[:last+1]
	if p.candidates[last] == nil {
		p.candidates[last] = &candidate{}
	}
	c := p.candidates[last]
	c.side, c.dataset, c.repeat = p.columns.Sides[n], n, repeat
	c.cells = append(c.cells[:0], row...)
	c.values = c.cells.Values(c.values[:0])
	c.recency, p.scratch = c.recency[:0], p.scratch[:0]
	if p.newest < 0 {
		return nil
	}
	return c.setRecency(&p.columns.Columns[p.newest], c.typed(&p.scratch, p.newest), p.run.Spelling)
}

// typed returns the record's value in column i, converted to the column's type. It may append to *buffer.
func (c *candidate) typed(buffer *value.Cells, i int) value.Value {
	return c.side.TypedValue(buffer, i, c.values[i])
}

// setRecency makes the sort key for v, the record's value of [Operation.Newest]. It leaves the key empty for NULL,
// and for text that does not parse in a column of dates or numbers. In any other column, text must be an ISO date or
// a number, since alphabetical order says nothing about time.
func (c *candidate) setRecency(col *mapping.Column, v value.Value, spelling option.Spelling) error {
	if v.Kind == value.Null || len(v.Bytes) == 0 {
		return nil
	}
	if v.Kind != value.Text {
		c.recency = value.Domain{Kind: v.Kind}.AppendKey(c.recency, v)
		return nil
	}
	for _, domain := range []value.Domain{{Kind: value.Instant}, {Kind: value.Number}} {
		if typed, ok := domain.Convert(v); ok {
			c.recency = domain.AppendKey(c.recency, typed)
			return nil
		}
	}
	if col.Domain().Kind.Dated() || col.Domain().Kind.Numeric() {
		return nil
	}
	return spelling.Errorf(
		"newest: the values of %q in %s are not all dates or all numbers; "+
			"with --type %[1]s=timestamp a file's others rank last",
		col.Name, c.side.Dataset,
	)
}

// rank puts the newest candidates first, if the operation asks for that. Ties stay in the order of priority.
func (p *pass) rank() {
	if p.newest >= 0 {
		slices.SortStableFunc(p.candidates, func(a, b *candidate) int { return bytes.Compare(b.recency, a.recency) })
	}
}

// pickWinner returns the highest-ranked candidate whose column i is not NULL, or the first of all if there is none.
// The rival is the next candidate with a different value there, and is nil if there is no conflict.
func (p *pass) pickWinner(i int) (winner, rival *candidate) {
	for _, c := range p.candidates {
		switch {
		case c.values[i].Kind == value.Null:
		case winner == nil:
			winner = c
		case !p.agree(i, winner, c):
			return winner, c
		}
	}
	return cmp.Or(winner, p.candidates[0]), nil
}

// agree reports whether two candidates have equal values in column i.
func (p *pass) agree(i int, a, b *candidate) bool {
	if a.values[i].Kind == b.values[i].Kind && p.columns.Identical(a.values[i].Bytes, b.values[i].Bytes) {
		return true
	}
	p.scratch = p.scratch[:0]
	return p.comparer.Equal(i, a.typed(&p.scratch, i), b.typed(&p.scratch, i))
}

// dropIndecisive drops the candidates that neither win a field nor dispute one, so that a key with any number of
// records fits in memory.
func (p *pass) dropIndecisive() {
	p.rank()
	decisive := map[*candidate]bool{p.candidates[0]: true}
	for i := range p.compared {
		winner, rival := p.pickWinner(i)
		decisive[winner], decisive[rival] = true, true
	}
	p.candidates = slices.DeleteFunc(p.candidates, func(c *candidate) bool { return !decisive[c] })
}
