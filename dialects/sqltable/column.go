package sqltable

import (
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Column is a column with the SQL that reads, finds, orders and hashes it.
type Column struct {
	// Column has the type as the server stores it, before the connection's time zone is applied.
	dataset.Column
	// Quoted is the column's identifier, or the SQL of a computed one. Read is the expression that selects its value.
	Quoted, Read string
	// Normalize turns the bytes that Read selects into a value. If it is nil, they are taken as they are, with the
	// column's kind. The result may point into raw, which must not be changed.
	Normalize func(raw []byte) value.Value
	// Base names the type without its length or other modifiers.
	Base string
	// Unreadable says why the column's values cannot be read exactly. A selection that has the column fails with it.
	Unreadable error
	// Charset and Collation are set for text, and Labels for an enum.
	Charset, Collation string
	Labels             []string
	// Sequence is SQL for the sequence that numbers the column. Only a dialect that learns it for free sets it.
	Sequence string

	// MixedKinds is set when a cell may be of another kind than the column, as any can in SQLite. Such a value is
	// looked up without being converted to the column's kind.
	MixedKinds bool
	// Internal is set for a column that the server added for its own use. It is not compared, but an undo restores it.
	Internal bool
	// ZoneDependent is set where the session's time zone changes how the server prints the column's values, or how it
	// reads literals for them.
	ZoneDependent bool
	// ZeroDates is set where the column can hold 0000-00-00. ZeroForNull is set where that is read as NULL, and NULL
	// itself is not allowed.
	ZeroDates, ZeroForNull bool
	// Findable is set when "=" with a literal finds every row that holds an equal value.
	Findable bool
	// Orders names the sort orders that comparisons and indexes on the column follow. Two columns that share a name
	// sort equal values alike, so the same key range selects the same keys in both.
	Orders []string
	// TextByCodePoints is set where the column's text follows [OrderCodePoints], but the column has no Orders because
	// an equal value of another kind would sort elsewhere.
	TextByCodePoints bool
	// Renderings are the ways to turn the column's values into the input of a digest, the cheapest first.
	Renderings []Rendering

	// zone is set for a Timestamp column whose values are local times in a zone other than UTC.
	zone *time.Location
	// parts is set for an expression in which [Syntax.Pack] has joined several columns. It holds those columns.
	parts []*Column
	// expression is the user's SQL for a computed column, and inputs names the columns that it may read.
	expression string
	inputs     []string
	// volatile is set unless that expression is sure to keep its value for as long as the row stays the same.
	volatile bool
}

// Append appends to row the cell for raw, which holds what Read selected and is not NULL.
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

// Stored converts a value from any dataset to the form in which the column stores it. It reports false if the column's
// kind has no such value. It does not check the value against the column's length or precision.
func (c *Column) Stored(v value.Value) (value.Value, bool) {
	if c.zone != nil && v.Kind != value.Null {
		return toZone(v, c.zone)
	}
	return c.Type.Domain().Convert(v)
}

// described returns the column as the core sees it: local times in a known zone are read as instants.
func (c *Column) described() dataset.Column {
	column := c.Column
	if c.zone != nil {
		column.Type.Kind = value.Instant
	}
	return column
}

// isNullOrZero returns the condition that a column with ZeroDates holds no real date.
func (c *Column) isNullOrZero() string { return "(" + c.Quoted + " IS NULL OR " + c.Quoted + " = 0)" }
