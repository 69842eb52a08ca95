package reconcile

import (
	"slices"

	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/tally"
)

// masksOf returns the masks of all the pairs of a run, since a filter that they share may quote a value of any.
func masksOf(pairs []Pair) (masks mapping.Masks) {
	seen := map[string]bool{}
	for _, pair := range pairs {
		own := mapping.MasksOf(pair.Rules, pair.Source, pair.Target)
		if pair.Secret {
			own = append(own, "*")
		}
		for _, mask := range own {
			if !seen[mask] {
				masks, seen[mask] = append(masks, mask), true
			}
		}
	}
	return masks
}

// terms returns the terms of a pair that has run. They name no column if the pair was not compared.
func (p *pairRun) terms(masks mapping.Masks) (terms Terms) {
	pair := p.pair
	if p.task.Err == nil || p.outcome != nil {
		terms = p.comparison.Mapping().Terms()
	}
	if columns := p.comparison.Mapping(); columns != nil {
		masks = slices.Concat(masks, columns.MaskedNames())
	}
	for _, column := range pair.AddedColumns {
		terms.Added = masks.AppendAdded(terms.Added, column)
	}
	for _, filter := range pair.SourceFilters {
		terms.Filters = masks.AppendFilter(terms.Filters, filter.On, filter.Condition)
	}
	terms.Source, terms.Target = address(pair.Source), address(pair.Target)
	terms.Filters = masks.AppendFilter(terms.Filters, "both sides", pair.Where)
	for n, in := range []Input{pair.Source, pair.Target} {
		terms.Filters = masks.AppendFilter(terms.Filters, mapping.SideNames[n], in.Where)
	}
	if pair.Settle > 0 {
		terms.Settle = pair.Settle.String()
	}
	for _, kind := range tally.Kinds {
		if pair.FailOn&kind != 0 {
			terms.FailOn = append(terms.FailOn, kind.String())
		}
	}
	if pair.Write == nil {
		return terms
	}
	terms.Writes = []string{"insert"}
	if pair.Write.Update {
		terms.Writes = append(terms.Writes, "update")
	}
	if pair.Write.Delete {
		terms.Writes = append(terms.Writes, "delete")
	}
	return terms
}
