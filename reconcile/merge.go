package reconcile

import (
	"bytes"
	"slices"

	"github.com/reconcile/reconcile/reconcile/value"
)

// candidate is one record of the key that is being merged.
type candidate struct {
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
	key        value.Cells
}

// mostCandidates is how many records of one key are held, beyond those that decide a field.
const mostCandidates = 1024

// merge gives the record for a key, and its conflicts.
func (p *pass) merge(groups []group) error {
	p.candidates = p.candidates[:0]
	for n := range groups {
		if p.op.PreferLast {
			n = len(groups) - 1 - n
		}
		for repeat := 0; groups[n].present; repeat++ {
			p.admit(n, repeat, groups[n].first())
			groups[n].skip()
		}
	}
	p.rank()
	p.selected[p.candidates[0].dataset]++
	p.merged = append(p.merged[:0], p.candidates[0].values...)
	for i, compared := range p.compared {
		if !compared || len(p.candidates) == 1 {
			continue
		}
		winner, rival := p.contest(i)
		if winner != nil {
			p.merged[i] = winner.values[i]
		}
		if rival == nil {
			continue
		}
		if p.byField[i]++; p.conflict != nil {
			if err := p.report(i, winner, rival); err != nil {
				return err
			}
		}
	}
	return p.emit(p.show(p.merged))
}

// admit makes a dataset's row the last candidate.
func (p *pass) admit(n, repeat int, row value.Cells) {
	if len(p.candidates) >= mostCandidates+2*len(p.compared) {
		p.thin()
	}
	last := len(p.candidates)
	if p.candidates = slices.Grow(p.candidates, 1)[:last+1]; p.candidates[last] == nil {
		p.candidates[last] = &candidate{}
	}
	c := p.candidates[last]
	if s := p.layout.sides[n]; s.text != nil {
		s.typed(&c.cells, row)
	} else {
		c.cells = append(c.cells[:0], row...)
	}
	c.dataset, c.repeat, c.values, c.age = n, repeat, c.cells.Values(c.values[:0]), c.age[:0]
	if p.newest >= 0 {
		c.age = appendAge(c.age, p.layout.columns[p.newest].domain, c.values[p.newest])
	}
}

// appendAge appends nothing for NULL, nor for text that is no value of its column, so that they rank last.
func appendAge(dst []byte, domain value.Domain, v value.Value) []byte {
	if domain.Kind == value.Text || domain.Kind == value.Mixed { // Tables keep dates as text too.
		domain.Kind = value.Instant
	} else if v.Kind == value.Text {
		if _, ok := domain.Convert(v); !ok {
			return dst
		}
	}
	if v.Kind == value.Null {
		return dst
	}
	return domain.AppendKey(dst, v)
}

func (p *pass) rank() {
	if p.newest >= 0 {
		slices.SortStableFunc(p.candidates, func(a, b *candidate) int { return bytes.Compare(b.age, a.age) })
	}
}

// contest returns the first candidate that has a value for a field, and the first that disagrees with it.
func (p *pass) contest(i int) (winner, rival *candidate) {
	for _, c := range p.candidates {
		switch {
		case c.values[i].Kind == value.Null:
		case winner == nil:
			winner = c
		case !p.judge.equal(i, winner.values[i], c.values[i]):
			return winner, c
		}
	}
	return winner, nil
}

// thin drops the candidates that neither win a field nor dispute one, so that a key with any number of records fits in memory.
func (p *pass) thin() {
	p.rank()
	decisive := map[*candidate]bool{p.candidates[0]: true}
	for i := range p.compared {
		winner, rival := p.contest(i)
		decisive[winner], decisive[rival] = true, true
	}
	p.candidates = slices.DeleteFunc(p.candidates, func(c *candidate) bool { return !decisive[c] })
}

func (p *pass) report(i int, winner, rival *candidate) error {
	p.key, p.offers = p.key[:0], p.offers[:0]
	for _, position := range p.layout.key {
		v := p.visible(position, p.merged[position])
		p.key = p.key.Append(v.Kind, v.Bytes)
	}
	for _, c := range p.candidates {
		if c.values[i].Kind != value.Null {
			p.offers = append(p.offers, Offer{p.Datasets[c.dataset], c.repeat, p.visible(i, c.values[i])})
		}
	}
	return p.conflict(Conflict{Key: p.key, Field: p.layout.columns[i].name, Offers: p.offers, ByNewest: !bytes.Equal(winner.age, rival.age)})
}
