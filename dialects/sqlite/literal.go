package sqlite

import (
	"bytes"
	"encoding/hex"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/value"
)

func (dialect) Literal(_ *sqltable.Column, v value.Value) (string, bool) {
	switch {
	case v.Kind.Numeric():
		return number(v)
	case v.Kind == value.Binary:
		return "X'" + hex.EncodeToString(v.Bytes) + "'", true
	case !utf8.Valid(v.Bytes) || bytes.IndexByte(v.Bytes, 0) >= 0:
		return "CAST(X'" + hex.EncodeToString(v.Bytes) + "' AS TEXT)", true
	}
	return sqltable.QuoteWith("'", string(v.Bytes)), true
}

// number takes a 64-bit integer, or the shortest spelling of a float.
func number(v value.Value) (string, bool) {
	spelling, _, _, finite := sqltable.PlainNumber(v)
	if _, err := strconv.ParseInt(spelling, 10, 64); err == nil {
		return spelling, true
	}
	f, err := strconv.ParseFloat(string(v.Bytes), 64)
	if math.IsInf(f, 0) && err == nil {
		return strings.Replace(string(v.Bytes), "Infinity", "9e999", 1), true
	}
	return strconv.FormatFloat(f, 'e', -1, 64), finite && strconv.FormatFloat(f, 'f', -1, 64) == spelling
}

// matchKeys looks for text also as a blob, and for a blob also as text: a column may hold either, and they are equal by
// value.
func matchKeys(columns []*sqltable.Column, tuples [][]string) string {
	// Halving keeps the expression shallow, where SQLite limits its depth.
	if half := len(tuples) / 2; half > 0 && len(columns) > 1 {
		return "(" + matchKeys(columns, tuples[:half]) + " OR " + matchKeys(columns, tuples[half:]) + ")"
	}
	conditions := make([]string, len(columns))
	for i, c := range columns {
		conditions[i] = c.Quoted + " IN (" + sqltable.List(tuples, func(tuple []string) string {
			if literal := tuple[i]; strings.Contains(literal, "'") {
				return "CAST(" + literal + " AS TEXT), CAST(" + literal + " AS BLOB)"
			}
			return tuple[i]
		}) + ")"
	}
	return "(" + strings.Join(conditions, " AND ") + ")"
}
