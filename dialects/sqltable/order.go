package sqltable

import (
	"slices"

	"github.com/reconcile/reconcile/reconcile/value"
)

// The orders that engines share, for [Column.Orders].
const (
	// OrderNumbers is exact numbers by value.
	OrderNumbers = "numbers"
	// OrderCodePoints is text by its UTF-8 bytes, with no padding.
	OrderCodePoints = "code points"
	// OrderUUIDs is UUIDs by their 16 bytes.
	OrderUUIDs = "uuids"
)

// NaturalOrders returns the order of a kind that has only one, and nil for any other.
func NaturalOrders(kind value.Kind) []string {
	switch kind {
	case value.Date, value.Timestamp, value.Instant:
		return []string{"calendar"}
	case value.Time:
		return []string{"clock"}
	case value.Binary:
		return []string{"bytes"}
	case value.UUID:
		return []string{OrderUUIDs}
	default:
		return nil
	}
}

// inValueOrder reports whether the reader's index orders keys by their values, column by column as the key is given.
func (r *rangeReader) inValueOrder() bool {
	return slices.IsSorted(r.positions) && !slices.ContainsFunc(r.Order, func(c *Column) bool {
		byValue := append(NaturalOrders(c.Type.Kind), OrderNumbers, OrderCodePoints)
		return !slices.ContainsFunc(c.Orders, func(order string) bool { return slices.Contains(byValue, order) })
	})
}
