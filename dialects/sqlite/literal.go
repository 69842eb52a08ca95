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

// number returns the literal for a 64-bit integer or a float. It reports false for a number that neither holds exactly.
func number(v value.Value) (string, bool) {
	spelling, _, _, finite := sqltable.PlainNumber(v)
	_, err := strconv.ParseInt(spelling, 10, 64)
	if err == nil {
		return spelling, true
	}
	f, err := strconv.ParseFloat(string(v.Bytes), 64)
	if math.IsInf(f, 0) && err == nil {
		return strings.Replace(string(v.Bytes), "Infinity", "9e999", 1), true
	}
	return strconv.FormatFloat(f, 'e', -1, 64), finite && strconv.FormatFloat(f, 'f', -1, 64) == spelling
}

// matchKeys is [sqltable.Syntax.MatchKeys]. It looks for text also as a blob, and for a blob also as text, since a
// column may hold either and the two compare as equal here.
func matchKeys(columns []*sqltable.Column, tuples [][]string) string {
	// Halving keeps the expression shallow, where SQLite limits its depth.
	half := len(tuples) / 2
	if half > 0 && len(columns) > 1 {
		return "(" + matchKeys(columns, tuples[:half]) + " OR " + matchKeys(columns, tuples[half:]) + ")"
	}
	conditions := make([]string, len(columns))
	for i, c := range columns {
		conditions[i] = c.Quoted + " IN (" + sqltable.List(tuples, func(tuple []string) string {
			literal := tuple[i]
			if strings.Contains(literal, "'") {
				return "CAST(" + literal + " AS TEXT), CAST(" + literal + " AS BLOB)"
			}
			return tuple[i]
		}) + ")"
	}
	return "(" + strings.Join(conditions, " AND ") + ")"
}
