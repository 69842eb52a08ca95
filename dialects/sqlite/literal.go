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
