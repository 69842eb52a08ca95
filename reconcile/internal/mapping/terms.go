package mapping

import "github.com/reconcile/reconcile/reconcile/drift"

// Terms returns the columns of a narrowed mapping, with the renames and rules that apply to them.
func (m *Mapping) Terms() drift.Terms {
	terms := drift.Terms{Columns: m.Names()}
	for _, c := range m.Columns {
		rule := drift.ColumnRule{
			Tolerance: c.tolerance.String(), Trim: c.domain.Trim, IgnoreCase: c.domain.Fold, Mask: c.Masked,
		}
		if rule != (drift.ColumnRule{}) {
			rule.Column = c.Name
			terms.Rules = append(terms.Rules, rule)
		}
		for n, s := range m.Sides {
			if at := c.Positions[n]; at >= 0 && at < len(s.names) && s.names[at] != s.Schema.Columns[at].Name {
				terms.Renamed = append(terms.Renamed, s.Schema.Columns[at].Name+"="+s.names[at])
			}
		}
	}
	return terms
}
