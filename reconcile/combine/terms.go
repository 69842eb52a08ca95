package combine

import (
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
)

// Terms returns the columns, rules and filters of the operation. It leaves the addresses to the caller.
func (c *Combination) Terms() drift.Terms {
	terms, masks := c.columns.Terms(), mapping.MasksOf(c.op.Rules, c.op.Inputs...)
	terms.Filters = masks.AppendFilter(nil, "every table", c.op.Where)
	for n, in := range c.op.Inputs {
		terms.Filters = masks.AppendFilter(terms.Filters, c.Datasets[n], in.Where)
	}
	return terms
}
