package mapping

import (
	"bytes"

	"github.com/reconcile/reconcile/reconcile/value"
)

// Comparer alone decides whether rows are equal. Digests only spare it work.
type Comparer struct {
	layout  *Mapping
	scratch []byte
}

// NewComparer returns a comparer for one goroutine.
func NewComparer(l *Mapping) Comparer { return Comparer{layout: l} }

// Changed appends the positions of the columns in which two rows differ.
func (c *Comparer) Changed(dst []int, a, b value.Cells) []int {
	if bytes.Equal(a, b) {
		return dst
	}
	var x, y value.Value
	for i := range c.layout.Columns {
		x, a = a.Next()
		y, b = b.Next()
		if !c.Equal(i, x, y) {
			dst = append(dst, i)
		}
	}
	return dst
}

// Equal compares two values of one column.
func (c *Comparer) Equal(position int, a, b value.Value) bool {
	col := &c.layout.Columns[position]
	return col.domain.Equal(a, b, &c.scratch) || col.tolerance != nil && col.tolerance.Within(a, b)
}
