package mysql

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/value"
)

func (dialect) Coerce(c *sqltable.Column, v value.Value) (value.Value, error) {
	if c.MixedKinds && v.Kind == value.Binary && !utf8.Valid(v.Bytes) {
		return v, nil // The bytes of a character set that Unicode cannot spell.
	}
	v, err := c.Type.Coerce(v)
	if err != nil {
		return v, err
	}
	fits := true
	switch v.Kind {
	case value.Text, value.Set:
		return coerceText(c, v)
	case value.Number, value.Float, value.Float32:
		last := v.Bytes[len(v.Bytes)-1]
		fits = last != 'N' && last != 'y' // NaN or Infinity.
		if c.Base == "year" {
			year, _ := strconv.Atoi(string(v.Bytes)) // The type has been checked.
			fits = year == 0 || year >= 1901 && year <= 2155
		}
	case value.Binary:
		if pad := int(c.Type.Length) - len(v.Bytes); c.Base == "binary" && pad > 0 {
			v.Bytes = append(bytes.Clone(v.Bytes), make([]byte, pad)...)
		}
	case value.Bits:
		v = value.Of(value.Bits, fmt.Sprintf("%0*s", c.Type.Length, bytes.TrimLeft(v.Bytes, "0")))
	case value.Date, value.Timestamp:
		fits = len(v.Bytes) >= 10 && v.Bytes[4] == '-' &&
			v.Bytes[len(v.Bytes)-1] != 'C' // Not BC, infinity or past 9999.
	case value.Instant:
		// MariaDB 11.5 goes on to 2106, so the server has the last word on late times.
		fits = bytes.HasPrefix(v.Bytes, []byte("0000-00-00")) ||
			string(v.Bytes) >= "1970-01-01 00:00:01" && string(v.Bytes) < "2107" && v.Bytes[4] == '-' &&
				v.Bytes[len(v.Bytes)-1] != 'C'
	case value.Time:
		fits = clock.Match(v.Bytes)
	default:
	}
	if !fits {
		return v, c.Type.OutOfRange()
	}
	return v, nil
}

var errNotListed = errors.New("the value is not among those that the column lists")

func coerceText(c *sqltable.Column, v value.Value) (value.Value, error) {
	switch c.Base {
	case "char":
		v.Bytes = bytes.TrimRight(v.Bytes, " ")
	case "enum":
		if !lists(c, string(v.Bytes)) {
			return v, errNotListed
		}
	case "set":
		if len(v.Bytes) > 0 &&
			slices.ContainsFunc(strings.Split(string(v.Bytes), ","), func(member string) bool {
				return !lists(c, member)
			}) {
			return v, errNotListed
		}
	case "varchar":
	default: // The text types count bytes.
		if strings.HasPrefix(c.Charset, "utf8") && c.Type.Length > 0 && int64(len(v.Bytes)) > c.Type.Length {
			return v, fmt.Errorf("the value is too long for %s", c.Type)
		}
	}
	if lacks := lacking[c.Charset]; lacks != nil && bytes.ContainsFunc(v.Bytes, lacks) {
		return v, fmt.Errorf("the column's character set, %s, lacks one of the characters", c.Charset)
	}
	return v, nil
}

var labelEscapes = strings.NewReplacer("'", "''", `\`, `\\`, "\n", `\n`, "\r", `\r`, "\x00", `\0`)

// lists reports whether an enum or a set may have a label. The catalogue shows some characters as question marks.
func lists(c *sqltable.Column, label string) bool {
	_, labels, _ := strings.Cut(strings.TrimSuffix(c.Type.Native, ")"), "(")
	return strings.Contains(","+labels+",", ",'"+labelEscapes.Replace(label)+"',") || strings.Contains(labels, "?")
}

func beyondPlane(r rune) bool { return r > 0xFFFF }

// lacking tells the characters that the common character sets do not have. The server refuses those of the others.
var lacking = map[string]func(rune) bool{
	"utf8": beyondPlane, "utf8mb3": beyondPlane, "ucs2": beyondPlane,
	"ascii": func(r rune) bool { return r >= utf8.RuneSelf },
	"latin1": func(r rune) bool {
		_, has := charmap.Windows1252.EncodeRune(r)
		return !has && r > 0xFF
	},
}

// escapes has what ends a literal, and what the client would change in a script.
var escapes = [256]byte{'\\': '\\', '\'': '\'', 0: '0', '\n': 'n', '\r': 'r', 0x1A: 'Z'}

func (d dialect) AppendValue(dst []byte, c *sqltable.Column, v value.Value, script bool) []byte {
	switch v.Kind {
	case value.Null:
		if c.ZeroForNull {
			return append(dst, "'0000-00-00'"...)
		}
		return append(dst, "NULL"...)
	case value.Number:
		return append(dst, v.Bytes...)
	case value.Float, value.Float32:
		return strconv.AppendFloat(dst, v.Float(), 'e', -1, 64) // Without an exponent the server would read a decimal.
	case value.Bits:
		number, _ := bitsLiteral(v) // The column holds it.
		return append(dst, number...)
	case value.Binary:
		if c.Charset != "" {
			dst = append(dst, "_"+c.Charset+" "...)
		} else if !script {
			// Hex digits would halve the largest value that fits a packet.
			dst = append(dst, "_binary"...)
			break
		}
		return append(hex.AppendEncode(append(dst, "X'"...), v.Bytes), '\'')
	default:
	}
	return append(sqltable.AppendEscaped(append(dst, '\''), v.Bytes, &escapes), '\'')
}

// AppendVariable joins bytes, since a piece may end within a character.
func (dialect) AppendVariable(dst []byte, n int, c *sqltable.Column, v value.Value, pieceBytes int) ([]byte, string) {
	name := "@reconcile_" + strconv.Itoa(n)
	dst = append(dst, "SET "+name+" = X'';\n"...)
	for piece := range slices.Chunk(v.Bytes, pieceBytes) {
		dst = append(hex.AppendEncode(append(dst, "SET "+name+" = CONCAT("+name+", X'"...), piece), "');\n"...)
	}
	charset := "utf8mb4"
	if v.Kind == value.Binary {
		charset = cmp.Or(c.Charset, "binary")
	}
	return dst, "CONVERT(" + name + " USING " + charset + ")"
}

// maxSpeltBytes is the size past which a value is compared by its hash, so that the conditions on a row fit a packet.
const maxSpeltBytes = 1024

func (d dialect) Equals(c *sqltable.Column, v value.Value) string {
	if len(v.Bytes) > maxSpeltBytes {
		stored := c.Quoted
		if v.Kind != value.Binary {
			stored = "CONVERT(" + stored + " USING utf8mb4)"
		}
		return fmt.Sprintf("SHA2(%s, 256) = '%x'", stored, sha256.Sum256(v.Bytes))
	}
	literal := string(d.AppendValue(nil, c, v, true))
	switch {
	case c.Charset != "" && v.Kind == value.Binary:
		return fmt.Sprintf("CAST(%s AS BINARY) = CAST(%s AS BINARY)", c.Quoted, literal)
	case c.Charset != "", v.Kind == value.JSON, v.Kind == value.Other:
		return fmt.Sprintf("CAST(CONVERT(%s USING utf8mb4) AS BINARY) = CAST(%s AS BINARY)", c.Quoted, literal)
	case v.Kind == value.Time:
		return c.Quoted + " = TIME" + literal
	}
	return c.Quoted + " = " + literal
}
