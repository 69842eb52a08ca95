package trino

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Literal leaves it to the server to say what a type can hold: TRY_CAST gives
// NULL, which matches nothing, or rounds, which only finds extra rows.
func (dialect) Literal(c *sqltable.Column, v value.Value) (string, bool) {
	text := string(v.Bytes)
	switch kind := c.Type.Kind; {
	case kind == value.Binary, !utf8.Valid(v.Bytes):
		return fmt.Sprintf("X'%x'", v.Bytes), true
	case kind == value.Number:
		text, _, _, _ = sqltable.PlainNumber(v)
	case kind.Dated():
		day, isBC := strings.CutSuffix(text, " BC")
		if isBC {
			digits, rest, _ := strings.Cut(day, "-")
			year, _ := strconv.Atoi(digits)
			text = fmt.Sprintf("%+05d-%s", 1-year, rest)
		}
		if kind == value.Instant {
			text += " UTC"
		}
	}
	return "TRY_CAST(" + quoteText(text) + " AS " + c.Type.Native + ")", true
}

// matchKeys is [sqltable.Syntax.MatchKeys]. It has an IN list for each column, since connectors can push that down to
// their database but not a list of tuples. It may therefore find extra rows. Text that is not UTF-8 has no literal, so
// a column in which such text is sought gets no list. A stored value that the column's Trino type cannot hold always
// matches.
func matchKeys(_ string, columns []*sqltable.Column, tuples [][]string) string {
	conditions := []string{"true"}
	for i, c := range columns {
		literals := make([]string, len(tuples))
		for n, tuple := range tuples {
			literals[n] = tuple[i]
		}
		slices.Sort(literals)
		if c.Type.Kind != value.Binary && strings.HasPrefix(literals[len(literals)-1], "X") {
			continue
		}
		x := operandOf(c)
		condition := x.sql + " IN (" + list(slices.Compact(literals)) + ")"
		if x.isExact != "" {
			condition = "(" + condition + " OR NOT " + x.isExact + ")"
		}
		conditions = append(conditions, condition)
	}
	return strings.Join(conditions, " AND ")
}
