package diff

import (
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/option"
)

// LoosePairs lists the tables and the compared columns that were paired by names that are only alike.
func (c *Comparison) LoosePairs() (pairs []drift.LoosePair) {
	if c.columns == nil {
		return nil
	}
	if c.options.PairedLoosely {
		source, target := c.columns.Sides[mapping.Source].Schema, c.columns.Sides[mapping.Target].Schema
		pairs = append(pairs, drift.LoosePair{Kind: drift.LooseTable, Source: source.Name, Target: target.Name})
	}
	for _, names := range c.columns.LoosePairs() {
		pairs = append(pairs,
			drift.LoosePair{Kind: drift.LooseColumn, Source: names[mapping.Source], Target: names[mapping.Target]})
	}
	return pairs
}

// CheckLooseWrites refuses to change existing rows on the strength of names that are only alike.
func (c *Comparison) CheckLooseWrites(write option.WriteOptions) error {
	loose := c.LoosePairs()
	if len(loose) == 0 || c.options.MatchNames == option.MatchLoose || !write.Update && !write.Delete {
		return nil
	}
	return c.env.Spelling.Errorf("nothing was written: the %s %q is paired with %q only by a similar name; "+
		"if such pairs are right, allow updates and deletes through them with --match-names loose",
		loose[0].Kind, loose[0].Source, loose[0].Target)
}
