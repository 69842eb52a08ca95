package postgres

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"unicode"

	"github.com/lib/pq"
	"golang.org/x/text/encoding/charmap"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/value"
)

// charsets has the common encodings that lack characters. The server refuses those of the others.
var charsets = map[string]*charmap.Charmap{
	"LATIN1": charmap.ISO8859_1, "LATIN2": charmap.ISO8859_2, "LATIN9": charmap.ISO8859_15,
	"WIN1250": charmap.Windows1250, "WIN1251": charmap.Windows1251, "WIN1252": charmap.Windows1252,
}

var errNUL = errors.New("PostgreSQL cannot store a NUL byte in text")

func (dialect) Coerce(c *sqltable.Column, v value.Value) (value.Value, error) {
	v, err := c.Type.Coerce(v)
	if err != nil {
		return v, err
	}
	fits := true
	switch v.Kind {
	case value.Text, value.JSON, value.Array, value.Other:
		if bytes.IndexByte(v.Bytes, 0) >= 0 {
			return v, errNUL
		}
		set := charsets[c.Charset]
		if set != nil && bytes.ContainsFunc(v.Bytes, func(r rune) bool {
			_, has := set.EncodeRune(r)
			return !has && !unicode.IsControl(r)
		}) {
			return v, fmt.Errorf("the database's encoding, %s, lacks one of the characters", c.Charset)
		}
		if c.Base == "bpchar" {
			v.Bytes = bytes.TrimRight(v.Bytes, " ")
		}
		fits = c.Base != "enum" || slices.Contains(c.Labels, string(v.Bytes))
	case value.Date, value.Timestamp, value.Instant:
		fits = value.IsPlainDate(v.Bytes) || inCalendar(v)
	case value.Time:
		fits = timeOfDay.Match(v.Bytes)
	default:
	}
	if !fits {
		return v, c.Type.OutOfRange()
	}
	return v, nil
}

// AppendValue leaves a quoted value without a type, so that the server reads it as the column's.
func (dialect) AppendValue(dst []byte, c *sqltable.Column, v value.Value, _ bool) []byte {
	switch {
	case v.Kind == value.Null:
		return append(dst, "NULL"...)
	case c.Type.IntegerBits > 0, c.Base == "numeric" && value.IsNumber(v.Bytes):
		return append(dst, v.Bytes...)
	case v.Kind == value.Binary:
		return append(hex.AppendEncode(append(dst, `E'\\x`...), v.Bytes), '\'')
	}
	if v.Kind == value.Instant {
		v.Bytes = appendWithOffset(nil, v)
	}
	// A backslash then reads the same whatever standard_conforming_strings says.
	if bytes.IndexByte(v.Bytes, '\\') >= 0 {
		dst = append(dst, 'E')
	}
	return sqltable.AppendQuoted(dst, v.Bytes, `'\`)
}

// Equals goes by the text where "=" is looser than that, or does not exist.
func (d dialect) Equals(c *sqltable.Column, v value.Value) string {
	if len(v.Bytes) > sqltable.LargeBytes {
		stored := c.Quoted
		if v.Kind != value.Binary {
			stored = "convert_to(concat(" + c.Read + "), 'UTF8')"
		}
		return fmt.Sprintf("encode(sha256(%s), 'hex') = '%x'", stored, sha256.Sum256(v.Bytes))
	}
	if c.Findable && v.Kind != value.Text && v.Kind != value.Other || v.Kind == value.Binary {
		return c.Quoted + " = " + string(d.AppendValue(nil, c, v, true))
	}
	return "concat(" + c.Read + `) COLLATE "C" = ` + pq.QuoteLiteral(string(v.Bytes))
}
