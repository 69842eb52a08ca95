package sqltable

import (
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Column is a column with the SQL that reads, finds, orders and hashes it.
type Column struct {
	// Column has the type as stored, whatever the connection's zone.
	dataset.Column
	// Quoted is the column's identifier, and Read the expression that selects its value.
	Quoted, Read string
	// Normalize turns what Read gives into a value. Nil takes it as it is, with the column's kind.
	// The result may point into raw.
	Normalize func(raw []byte) value.Value
	// Base names the type without its length or other modifiers.
	Base string
	// Unreadable says why the column's values cannot be read exactly. A selection that has the column fails with it.
	Unreadable error
	// Charset and Collation are set for text, and Labels for an enum.
	Charset, Collation string
	Labels             []string

	// MixedKinds is set when a cell may be of another kind than the column. Such a value is looked up as it is.
	MixedKinds bool
	// Internal is set for a column that the server added for its own use. It is not compared, but an undo restores it.
	Internal bool
	// ZoneDependent is set where the server prints the column's values, or reads its literals, in the session's time
	// zone.
	ZoneDependent bool
	// ZeroForNull is set where a zero date is read as NULL, and NULL itself is not allowed.
	ZeroForNull bool
	// Findable is set when "=" with a literal finds every row that holds an equal value.
	Findable bool
	// Orders names the orders that comparisons and indexes on the column follow.
	// Columns that share a name agree on where a key lies beside any bound.
	Orders []string
	// Renderings are the ways to feed the column to a digest, the cheapest first.
	Renderings []Rendering

	// zone is set for a Timestamp that is not in UTC.
	zone *time.Location
	// parts is set for a value that a [Packer] has made of several columns.
	parts []*Column
}

// Append appends to row the cell for raw, which is what Read gave and not NULL.
func (c *Column) Append(row value.Cells, kind value.Kind, raw []byte) value.Cells {
	if c.parts != nil {
		return unpack(row, c.parts, raw)
	}
	v := value.Value{Kind: kind, Bytes: raw}
	if c.Normalize != nil {
		v = c.Normalize(raw)
	}
	if c.zone != nil {
		var buf [40]byte
		v = fromZone(buf[:0], v, c.zone)
	}
	return row.Append(v.Kind, v.Bytes)
}

// Stored spells a value from any dataset as the column stores it. It reports
// false if the column's kind has no such value. It does not check that the value fits.
func (c *Column) Stored(v value.Value) (value.Value, bool) {
	if c.zone != nil && v.Kind != value.Null {
		return toZone(v, c.zone)
	}
	return c.Type.Domain().Convert(v)
}

// described is the column as its cells are read.
func (c *Column) described() dataset.Column {
	column := c.Column
	if c.zone != nil {
		column.Type.Kind = value.Instant
	}
	return column
}
