package sqltable

import (
	"bytes"
	"encoding/hex"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/cockroachdb/apd/v3"

	"github.com/reconcile/reconcile/reconcile/value"
)

// maxExponent keeps a short spelling such as 1e99999 from growing into a huge literal.
const maxExponent = 16383

// PlainNumber spells a finite number with no exponent and no needless zero,
// and counts its digits before and after the point.
func PlainNumber(v value.Value) (spelling string, whole, decimals int, ok bool) {
	// Keys are mostly integers, for which this is many times quicker.
	if integer, err := strconv.ParseInt(string(v.Bytes), 10, 64); err == nil {
		spelling = strconv.FormatInt(integer, 10)
		return spelling, len(strings.TrimLeft(spelling, "-0")), 0, true
	}
	var n apd.Decimal
	_, _, err := n.SetString(string(v.Bytes))
	if err != nil || n.Form != apd.Finite || max(n.Exponent, -n.Exponent) > maxExponent {
		return "", 0, 0, false
	}
	n.Reduce(&n)
	spelling = n.Text('f')
	before, after, _ := strings.Cut(strings.TrimPrefix(spelling, "-"), ".")
	return spelling, len(strings.TrimLeft(before, "0")), len(after), true
}

// SecondDecimals counts the decimals that a time's seconds need.
func SecondDecimals(v value.Value) int {
	_, decimals, _ := strings.Cut(strings.TrimSuffix(string(v.Bytes), " BC"), ".")
	return len(strings.TrimRight(decimals, "0"))
}

// QuoteWith encloses text in a quote character, and doubles those inside it.
func QuoteWith(quote, text string) string {
	return quote + strings.ReplaceAll(text, quote, quote+quote) + quote
}

// AppendEscaped appends text, and replaces each byte that has an entry in letters by a backslash and that entry.
func AppendEscaped(dst, text []byte, letters *[256]byte) []byte {
	start := 0
	for i, b := range text {
		if letters[b] != 0 {
			dst, start = append(append(dst, text[start:i]...), '\\', letters[b]), i+1
		}
	}
	return append(dst, text[start:]...)
}

// GrowForValues makes room in dst for the large values of a row, with some to spare for escapes and for the SQL
// around them. A buffer that grew as they were appended would be copied several times.
func GrowForValues(dst []byte, row []value.Value) []byte {
	size := 0
	for _, v := range row {
		switch {
		case len(v.Bytes) <= LargeBytes:
		case v.Kind == value.Binary:
			size += hex.EncodedLen(len(v.Bytes))
		default:
			size += len(v.Bytes)
		}
	}
	return slices.Grow(dst, size+size/16)
}

// AppendQuoted appends text in single quotes, and doubles the bytes that are among doubled.
func AppendQuoted(dst, text []byte, doubled string) []byte {
	dst = append(dst, '\'')
	for {
		at := bytes.IndexAny(text, doubled)
		if at < 0 {
			return append(append(dst, text...), '\'')
		}
		dst, text = append(append(dst, text[:at+1]...), text[at]), text[at+1:]
	}
}

// AsString returns bytes as a string without copying them. They must not change while the string is in use.
func AsString(b []byte) string { return unsafe.String(unsafe.SliceData(b), len(b)) }
