package reconcile

import (
	"bytes"

	"github.com/reconcile/reconcile/reconcile/value"
)

// comparer alone decides whether rows are equal. Digests only spare it work.
type comparer struct {
	layout  *layout
	scratch []byte
}

// changed appends the positions of the columns in which two rows differ.
func (c *comparer) changed(dst []int, a, b value.Cells) []int {
	if bytes.Equal(a, b) {
		return dst
	}
	var x, y value.Value
	for i := range c.layout.columns {
		x, a = a.Next()
		y, b = b.Next()
		if !c.equal(i, x, y) {
			dst = append(dst, i)
		}
	}
	return dst
}

// equal compares two values of one column.
func (c *comparer) equal(position int, a, b value.Value) bool {
	col := &c.layout.columns[position]
	return col.domain.Equal(a, b, &c.scratch) || col.tolerance != nil && col.tolerance.Within(a, b)
}
