package trino

import (
	"fmt"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/value"
)

// proof is one side's SQL for comparing a column with its peer in the cluster.
// Each expression has one type on both sides, so Trino never casts between them.
type proof struct {
	// form is the same on both sides only where the comparer finds the values equal,
	// provided that sure holds on both. An empty sure always holds.
	form, sure string
	// class is the same for all the values that the comparer finds equal. It may
	// be the same for others too, and is empty where no such SQL is known.
	class string
}

// alike reports whether two columns are read as one type, with one spelling for each stored value.
func alike(a, b *sqltable.Column) bool {
	return a.Type.Kind == b.Type.Kind && a.Type.Scale == b.Type.Scale && a.SameZone(b)
}

// prove returns the proof for c's side.
func prove(c, peer *sqltable.Column) proof {
	t, own, other := parseType(c.Type.Native), c.Type.Kind, peer.Type.Kind
	both := func(test func(value.Kind) bool) bool { return test(own) && test(other) }
	either := func(kind value.Kind) bool { return own == kind || other == kind }
	exact := func(form string) proof { return proof{form: form, class: form} }
	switch {
	case !c.SameZone(peer):
	case alike(c, peer) && own == value.JSON:
		return proof{form: c.Read}
	case alike(c, peer) && floating(own):
		return proof{form: c.Read, class: c.Read + " + 0"} // Adding turns -0 into 0.
	case alike(c, peer):
		return exact(c.Read)
	case both(floating):
		return proof{form: c.Read}
	case both(value.Kind.Numeric) && either(value.Float):
		return proveFloat(c, t, "double", 15)
	case both(value.Kind.Numeric) && either(value.Float32):
		return proveFloat(c, t, "real", 6)
	case own == value.Bool && other == value.Number:
		return exact(cast(cast(c.Quoted, "integer"), "varchar"))
	case own == value.Date && other.Dated():
		return exact(t.spell(c.Quoted) + " || ' 00:00:00'")
	case own == other, both(value.Kind.Dated), either(value.Bool) && either(value.Number):
		return exact(t.trimmed(c.Quoted))
	case own == value.Text && !floating(other):
		return proveText(c, t, other)
	case other == value.Text && !floating(own):
		return proveText(c, t, own)
	}
	return proof{form: "0", sure: c.Quoted + " IS NULL"}
}

func floating(kind value.Kind) bool { return kind == value.Float || kind == value.Float32 }

// proveFloat compares a float with an exact number, if that has no more digits than every such float keeps.
func proveFloat(c *sqltable.Column, t sqlType, float string, digits int) proof {
	if floating(c.Type.Kind) {
		return proof{form: c.Quoted}
	}
	number := t.trimmed(c.Quoted)
	return proof{form: cast(number, float), sure: fmt.Sprintf("coalesce(length(translate(%s, '-.', '')) <= %d, true)", number, digits)}
}

// proveText is for either side of a pair in which one column is text and the other has the given kind.
func proveText(c *sqltable.Column, t sqlType, kind value.Kind) proof {
	spelling := t.spell(c.Quoted)
	switch {
	case kind == value.Binary:
		return proof{form: c.Read, class: c.Read}
	case kind == value.Number:
		return proof{form: "regexp_replace(" + spelling + `, '\A([^.]*)(?:(\.\d*[1-9])0+|\.0+)\z', '$1$2')`, class: "TRY_" + cast(spelling, "double") + " + 0"}
	case kind == value.UUID:
		return proof{form: spelling, class: "replace(lower(" + spelling + "), '-')"}
	case kind.Dated(), kind == value.Time:
		// The rest are respelt once they arrive.
		return proof{form: spelling, sure: "coalesce(NOT regexp_like(" + spelling + `, '^([+-]|0000-)|\.\d{10}'), true)`}
	}
	return proof{form: spelling}
}
