package trino

import (
	"fmt"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/value"
)

// operand is a column's value for comparisons inside the cluster.
type operand struct {
	sqlType
	sql string
	// isExact is a condition for the rows in which sql has the stored value. If it is empty, that is every row.
	isExact string
}

// operandOf never uses the connector's value of a column that is read from its [exactColumn].
func operandOf(c *sqltable.Column) operand {
	t := parseType(c.Type.Native)
	switch {
	case c.Read != exactColumn(c):
		return operand{sqlType: t, sql: c.Quoted}
	case c.Type.Kind == value.JSON:
		return operand{sqlType: parseType("varchar"), sql: c.Read}
	}
	x := parseExact(c, c.Read)
	roundTrips := c.Read + " = " + t.read(x)
	if c.Type.Kind != value.Text {
		// Year 0 is 1 BC in Trino, but not in MySQL.
		roundTrips = fmt.Sprintf("%[1]s IN (%s, %s) AND %[1]s NOT LIKE '0000-%%'", c.Read, t.text(x), t.trimmedText(x))
	}
	return operand{sqlType: t, sql: x, isExact: fmt.Sprintf("coalesce(%s, %s IS NULL)", roundTrips, c.Read)}
}
