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

// candidate is one record of the key that is being merged. Its text is typed only where that decides something.
type candidate struct {
	side            *mapping.Side
	dataset, repeat int
	cells           value.Cells
	values          []value.Value
	// age orders the records by [Operation.Newest]. It is empty for NULL.
	age []byte
}

// merger holds the buffers of a merge from one key to the next.
type merger struct {
	// candidates is in order of priority, and ranked before a record is made. Those past its length are spare.
	candidates []*candidate
	merged     []value.Value
	offers     []Offer
	// key holds a conflict's key, chosen the merged values that were typed, and scratch any others.
	key, chosen, scratch value.Cells
}

// maxCandidates is how many records of one key are held, beyond those that decide a field.
const maxCandidates = 1024

// merge gives the record for a key, and its conflicts.
func (p *pass) merge(groups []extsort.Group) error {
	p.candidates = p.candidates[:0]
	unanimous := p.unanimous(groups)
	for n := range groups {
		if p.op.PreferLast {
			n = len(groups) - 1 - n
		}
		for repeat := 0; groups[n].Present() && (!unanimous || len(p.candidates) == 0); repeat++ {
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
			winner, rival = p.contest(i)
		}
		p.merged = append(p.merged, winner.typed(&p.chosen, i))
		if rival == nil {
			continue
		}
		p.byField[i]++
		if p.conflict != nil {
			if err := p.report(i, winner, rival); err != nil {
				return err
			}
		}
	}
	return p.emit(p.show(p.merged))
}

// unanimous reports whether a key's records are all the same, so that the first speaks for them.
func (p *pass) unanimous(groups []extsort.Group) bool {
	var first value.Cells
	for n := range groups {
		switch row := groups[n].First(); {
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
	c.side, c.dataset, c.repeat, c.cells = p.columns.Sides[n], n, repeat, append(c.cells[:0], row...)
	c.values, c.age, p.scratch = c.cells.Values(c.values[:0]), c.age[:0], p.scratch[:0]
	if p.newest < 0 {
		return nil
	}
	return c.setAge(&p.columns.Columns[p.newest], c.typed(&p.scratch, p.newest), p.env.Spelling)
}

func (c *candidate) typed(buffer *value.Cells, i int) value.Value {
	return c.side.TypedValue(buffer, i, c.values[i])
}

// setAge leaves the age empty for NULL, and for text that is no value of a typed
// column. The order of other text says nothing about time, unless it is ISO dates or numbers.
func (c *candidate) setAge(col *mapping.Column, v value.Value, spelling option.Spelling) error {
	if v.Kind == value.Null || len(v.Bytes) == 0 {
		return nil
	}
	if v.Kind != value.Text {
		c.age = value.Domain{Kind: v.Kind}.AppendKey(c.age, v)
		return nil
	}
	for _, domain := range []value.Domain{{Kind: value.Instant}, {Kind: value.Number}} {
		if typed, ok := domain.Convert(v); ok {
			c.age = domain.AppendKey(c.age, typed)
			return nil
		}
	}
	if col.Domain().Kind.Dated() || col.Domain().Kind.Numeric() {
		return nil
	}
	return spelling.Errorf(
		"newest: the values of %q in %s are not all dates or all numbers; with --type %[1]s=timestamp a file's others rank last",
		col.Name,
		c.side.Dataset,
	)
}

func (p *pass) rank() {
	if p.newest >= 0 {
		slices.SortStableFunc(p.candidates, func(a, b *candidate) int { return bytes.Compare(b.age, a.age) })
	}
}

// contest returns the first candidate that has a value for a field, or else the
// very first, and the first that disagrees with it, if any.
func (p *pass) contest(i int) (winner, rival *candidate) {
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
		winner, rival := p.contest(i)
		decisive[winner], decisive[rival] = true, true
	}
	p.candidates = slices.DeleteFunc(p.candidates, func(c *candidate) bool { return !decisive[c] })
}

func (p *pass) report(i int, winner, rival *candidate) error {
	p.key, p.offers, p.scratch = p.key[:0], p.offers[:0], p.scratch[:0]
	for _, position := range p.columns.Key {
		v := p.visible(position, p.candidates[0].typed(&p.scratch, position))
		p.key = p.key.Append(v.Kind, v.Bytes)
	}
	for _, c := range p.candidates {
		if c.values[i].Kind != value.Null {
			p.offers = append(p.offers, Offer{p.Datasets[c.dataset], c.repeat, p.visible(i, c.typed(&p.scratch, i))})
		}
	}
	return p.conflict(
		Conflict{
			Key:      p.key,
			Field:    p.columns.Columns[i].Name,
			Offers:   p.offers,
			ByNewest: !bytes.Equal(winner.age, rival.age),
		},
	)
}
