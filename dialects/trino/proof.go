package trino

import (
	"fmt"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/value"
)

// proof is one side's SQL for showing, in the cluster, that a column equals the other side's.
// Each expression has one type on both sides, so Trino never casts between them.
type proof struct {
	// compared is the same on both sides only where reconcile finds the values equal,
	// provided that condition holds on both. An empty condition always holds.
	compared, condition string
	// partition is the same for all the values that reconcile finds equal. It may
	// be the same for others too, and is empty where no such SQL is known.
	partition string
}

// The significant digits that every float of a size keeps.
const (
	doubleDigits = 15
	realDigits   = 6
)

// sameType reports whether two columns are read as one type, in one time zone.
func sameType(a, b *sqltable.Column) bool {
	return a.Type.Kind == b.Type.Kind && a.Type.Scale == b.Type.Scale && a.SameZone(b)
}

// prove returns the proof for c's side.
func prove(c, peer *sqltable.Column) proof {
	x, own, other := operandOf(c), c.Type.Kind, peer.Type.Kind
	both := func(test func(value.Kind) bool) bool { return test(own) && test(other) }
	either := func(kind value.Kind) bool { return own == kind || other == kind }
	exact := func(sql string) proof { return proof{compared: sql, partition: sql} }
	switch {
	case !c.SameZone(peer):
	case sameType(c, peer) && own == value.JSON:
		return proof{compared: c.Read}
	case sameType(c, peer) && isFloat(own):
		return proof{compared: c.Read, partition: c.Read + " + 0"} // Adding turns -0 into 0.
	case sameType(c, peer):
		return exact(x.read(x.sql))
	case both(isFloat):
		return proof{compared: c.Read}
	case both(value.Kind.Numeric) && either(value.Float):
		return proveFloat(x, "double", doubleDigits)
	case both(value.Kind.Numeric) && either(value.Float32):
		return proveFloat(x, "real", realDigits)
	case own == value.Bool && other == value.Number:
		return exact(cast(cast(x.sql, "integer"), "varchar"))
	case own == value.Date && other.Dated():
		return exact(x.text(x.sql) + " || ' 00:00:00'")
	case own == other, both(value.Kind.Dated), either(value.Bool) && either(value.Number):
		return exact(x.trimmedText(x.sql))
	case own == value.Text && !isFloat(other):
		return proveText(x, other)
	case other == value.Text && !isFloat(own):
		return proveText(x, own)
	}
	return proof{compared: "0", condition: x.sql + " IS NULL"}
}

func isFloat(kind value.Kind) bool { return kind == value.Float || kind == value.Float32 }

// proveFloat compares a float with an exact number, if that has no more digits than every such float keeps.
func proveFloat(x operand, floatType string, digits int) proof {
	if isFloat(x.kind()) {
		return proof{compared: x.sql}
	}
	number := x.trimmedText(x.sql)
	return proof{
		compared:  cast(number, floatType),
		condition: fmt.Sprintf("coalesce(length(translate(%s, '-.', '')) <= %d, true)", number, digits),
	}
}

// proveText is for either side of a pair in which one column is text and the other has the given kind.
func proveText(x operand, kind value.Kind) proof {
	text := x.text(x.sql)
	switch {
	case kind == value.Binary:
		return proof{compared: x.read(x.sql), partition: x.read(x.sql)}
	case kind == value.Number:
		return proof{
			compared:  "regexp_replace(" + text + `, '\A([^.]*)(?:(\.\d*[1-9])0+|\.0+)\z', '$1$2')`,
			partition: "TRY_" + cast(text, "double") + " + 0",
		}
	case kind == value.UUID:
		return proof{compared: text, partition: "replace(lower(" + text + "), '-')"}
	case kind.Dated(), kind == value.Time:
		// The condition excludes the values that normalizeTime changes.
		return proof{
			compared:  text,
			condition: "coalesce(NOT regexp_like(" + text + `, '^([+-]|0000-)|\.\d{10}'), true)`,
		}
	}
	return proof{compared: text}
}
