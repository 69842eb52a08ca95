package combine

import (
	"bytes"

	"github.com/reconcile/reconcile/reconcile/value"
)

// Conflict is a field of one key on which values that are not NULL disagree.
// Masked values are hidden. Its slices are valid only during the call that gets it.
type Conflict struct {
	// Key has a cell for each of [Combination.Key].
	Key   value.Cells
	Field string
	// Offers holds the values that are not NULL, by rank. The first was selected.
	Offers []Offer
	// ByNewest is set where [Operation.Newest] decided, and not the order of the datasets.
	ByNewest bool
}

// Offer is one record's value for a field.
type Offer struct {
	Dataset string
	// Repeat counts the dataset's earlier records with the same key.
	Repeat int
	Value  value.Value
}

// reportConflict passes on the conflict in column i, with every value that was offered for it.
func (p *pass) reportConflict(i int, winner, rival *candidate) error {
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
	return p.conflict(Conflict{
		Key:      p.key,
		Field:    p.columns.Columns[i].Name,
		Offers:   p.offers,
		ByNewest: !bytes.Equal(winner.recency, rival.recency),
	})
}
