package sqlite

import (
	"bytes"
	"encoding/hex"
	"errors"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/value"
)

// affinity returns the kind into which a declared type turns values where it
// can: Text, Number or Float, or Mixed for one that leaves them as they are.
func affinity(declared string) value.Kind {
	has := func(word string) bool { return strings.Contains(declared, word) }
	switch {
	case has("int"):
		return value.Number
	case has("text"), has("char"), has("clob"):
		return value.Text
	case has("blob"), declared == "", declared == "any":
		return value.Mixed
	case has("real"), has("floa"), has("doub"): //nolint:misspell // SQLite looks for these four letters.
		return value.Float
	}
	return value.Number
}

var errNaN = errors.New("SQLite would store NULL for NaN")

// Coerce gives each value the kind of the storage class that the column's affinity leaves it in.
func (dialect) Coerce(c *sqltable.Column, v value.Value) (value.Value, error) {
	if v.Kind == value.Untyped {
		if typed, ok := c.Stored(v); ok {
			v = typed
		}
	}
	storedAs := affinity(c.Base)
	switch {
	case v.Kind == value.Binary:
		return v, nil
	case storedAs == value.Text:
		if v.Kind == value.Float32 {
			v.Bytes = value.AppendText(nil, v)
		}
	case v.Kind == value.Bool, v.Kind.Numeric(), v.Kind == value.Bits && storedAs != value.Mixed:
		return coerceNumber(v, storedAs)
	case storedAs != value.Mixed && looksNumeric(v.Bytes):
		return coerceNumber(value.Value{Kind: value.Number, Bytes: bytes.TrimSpace(v.Bytes)}, storedAs)
	}
	return value.Value{Kind: value.Text, Bytes: v.Bytes}, nil
}

func looksNumeric(text []byte) bool {
	if len(bytes.Trim(text, "0123456789+-.eE ")) > 0 || len(text) > 4 && text[4] == '-' && text[3]|0x20 != 'e' {
		return false
	}
	_, err := strconv.ParseFloat(string(bytes.TrimSpace(text)), 64)
	return err == nil
}

func coerceNumber(v value.Value, storedAs value.Kind) (value.Value, error) {
	whole := v.Kind != value.Float && v.Kind != value.Float32
	v, _ = value.Domain{Kind: value.Number}.Convert(v) // Every kind that comes here has a number.
	if whole && storedAs != value.Float {
		spelling := v.Bytes
		if point := bytes.IndexByte(spelling, '.'); point > 0 && len(bytes.Trim(spelling[point+1:], "0")) == 0 {
			spelling = spelling[:point]
		}
		if len(bytes.Trim(spelling, "-0123456789")) == 0 {
			if n, err := strconv.ParseInt(string(spelling), 10, 64); err == nil {
				return value.Value{Kind: value.Number, Bytes: strconv.AppendInt(nil, n, 10)}, nil
			}
		}
	}
	f, _ := strconv.ParseFloat(string(v.Bytes), 64) // Out of range is infinite, which the comparer tells apart.
	if math.IsNaN(f) {
		return v, errNaN
	}
	return value.Value{Kind: value.Float, Bytes: value.AppendFloat(nil, f, 64)}, nil
}

func (dialect) AppendValue(dst []byte, _ *sqltable.Column, v value.Value, _ bool) []byte {
	switch {
	case v.Kind == value.Null:
		return append(dst, "NULL"...)
	case v.Kind == value.Number:
		return append(dst, v.Bytes...)
	case v.Kind == value.Float:
		f, _ := strconv.ParseFloat(string(v.Bytes), 64) // It was printed from a float.
		return appendFloat(dst, f)
	case v.Kind == value.Binary:
		return append(hex.AppendEncode(append(dst, "X'"...), v.Bytes), '\'')
	case bytes.ContainsAny(v.Bytes, "\x00\r") || !utf8.Valid(v.Bytes):
		// The shell drops a carriage return that ends a line.
		return append(hex.AppendEncode(append(dst, "CAST(X'"...), v.Bytes), "' AS TEXT)"...)
	}
	return sqltable.AppendQuoted(dst, v.Bytes, "'")
}

// appendFloat spells all but short numbers as an integer times powers of two,
// since SQLite does not always read a decimal as the nearest float.
func appendFloat(dst []byte, f float64) []byte {
	const mantissaBits, step = 53, 62
	if math.IsInf(f, 0) {
		return append(dst, strings.Replace(strconv.FormatFloat(f, 'g', -1, 64), "Inf", "9e999", 1)...)
	}
	if short := strconv.FormatFloat(f, 'f', -1, 64); len(short) <= 9 {
		dst = append(dst, short...)
		if !strings.Contains(short, ".") {
			dst = append(dst, ".0"...)
		}
		return dst
	}
	fraction, exponent := math.Frexp(f)
	dst = append(strconv.AppendInt(append(dst, '('), int64(math.Ldexp(fraction, mantissaBits)), 10), " * 1.0"...)
	operator := " * "
	exponent -= mantissaBits
	if exponent < 0 {
		operator, exponent = " / ", -exponent
	}
	for ; exponent > 0; exponent -= step {
		dst = strconv.AppendInt(append(dst, operator...), 1<<min(exponent, step), 10)
	}
	return append(dst, ')')
}

func (d dialect) Equals(c *sqltable.Column, v value.Value) string {
	if v.Kind == value.Timestamp {
		return c.Quoted + " IN (" + strings.Join(timeSpellings(string(v.Bytes)), ", ") + ")"
	}
	condition := sqltable.GrowForValues(make([]byte, 0, 64), []value.Value{v})
	condition = d.AppendValue(append(append(condition, c.Quoted...), " = "...), c, v, true)
	if v.Kind != value.Number && v.Kind != value.Float && v.Kind != value.Binary {
		condition = append(condition, " COLLATE BINARY"...)
	}
	return sqltable.AsString(condition)
}

// timeSpellings returns a literal for each text that is read as one local time, given its canonical text. A time that
// was read in a connection's zone has lost its spelling.
func timeSpellings(canonical string) (literals []string) {
	const midnight = "0000-00-00 00:00:00.000000000"
	full := canonical + midnight[min(len(canonical), len(midnight)):]
	for end := len("2006-01-02"); end <= len(full); end++ {
		_, kind := value.ParseTime([]byte(full[:end]))
		if kind != value.Null && strings.Trim(full[end:], "0:. ") == "" {
			literals = append(literals, "'"+full[:end]+"'", "'"+strings.Replace(full[:end], " ", "T", 1)+"'")
		}
	}
	return literals
}
