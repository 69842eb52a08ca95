package sqlite

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"math"
	"slices"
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
func matchKeys(from string, columns []*sqltable.Column, tuples [][]string) string {
	if len(columns) == 1 || len(tuples) == 1 {
		conditions := make([]string, len(columns))
		for i, c := range columns {
			conditions[i] = c.Quoted + " IN (" + sqltable.List(tuples, func(tuple []string) string {
				if strings.Contains(tuple[i], "'") {
					return asTextAndBlob(tuple[i])
				}
				return tuple[i]
			}) + ")"
		}
		return "(" + strings.Join(conditions, " AND ") + ")"
	}
	// The join finds the keys as they are stored. A condition for each would take longer to prepare than to run.
	stored, conditions := make([]string, len(columns)), make([]string, len(columns))
	for i, c := range columns {
		stored[i] = "stored." + c.Quoted
		given := fmt.Sprint("given.column", i+1)
		spellings := "+" + given
		if slices.ContainsFunc(tuples, func(tuple []string) bool { return strings.Contains(tuple[i], "'") }) {
			spellings = fmt.Sprintf("iif(typeof(%[1]s) = 'blob', CAST(%[1]s AS TEXT), %[1]s), "+
				"iif(typeof(%[1]s) = 'text', CAST(%[1]s AS BLOB), %[1]s)", given)
		}
		conditions[i] = stored[i] + " IN (" + spellings + ")"
	}
	return fmt.Sprintf("(%s) IN (SELECT %s FROM (VALUES %s) AS given CROSS JOIN %s AS stored WHERE %s)",
		sqltable.Names(columns), strings.Join(stored, ", "), sqltable.List(tuples, sqltable.Tuple), from,
		strings.Join(conditions, " AND "))
}

func asTextAndBlob(literal string) string {
	return "CAST(" + literal + " AS TEXT), CAST(" + literal + " AS BLOB)"
}
