package mapping

import (
	"bytes"

	"github.com/reconcile/reconcile/reconcile/value"
)

// Comparer decides whether rows are equal, under the mapping's types, rules and tolerances. The rows that it is
// given must be typed: see [Side.Typed].
type Comparer struct {
	mapping *Mapping
	scratch []byte
}

// NewComparer returns a comparer for one goroutine.
func NewComparer(m *Mapping) Comparer { return Comparer{mapping: m} }

// Changed appends the positions of the columns in which two rows differ.
func (c *Comparer) Changed(dst []int, a, b value.Cells) []int {
	if bytes.Equal(a, b) {
		return dst
	}
	var x, y value.Value
	for i := range c.mapping.Columns {
		x, a = a.Next()
		y, b = b.Next()
		if !c.Equal(i, x, y) {
			dst = append(dst, i)
		}
	}
	return dst
}

// Equal reports whether two values of the column at a position are equal, or within its tolerance.
func (c *Comparer) Equal(position int, a, b value.Value) bool {
	col := &c.mapping.Columns[position]
	return col.domain.Equal(a, b, &c.scratch) || col.tolerance != nil && col.tolerance.Within(a, b)
}
