package value

import (
	"bytes"
	"encoding/hex"
	"strconv"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/reconcile/reconcile/reconcile/internal/ascii"
)

// MaskedText is shown in place of a masked value.
const MaskedText = "***"

// AppendText appends v as reports and text files show it: times in ISO 8601,
// binary as \x and hex digits, and NULL as nothing.
func AppendText(dst []byte, v Value) []byte {
	switch v.Kind {
	case Masked:
		return append(dst, MaskedText...)
	case Binary:
		return hex.AppendEncode(append(dst, `\x`...), v.Bytes)
	case Float32:
		if f, err := strconv.ParseFloat(string(v.Bytes), 32); err == nil {
			return AppendFloat(dst, f, 32)
		}
	case Timestamp, Instant:
		if _, era := splitEra(v.Bytes); len(v.Bytes) > 10 && v.Bytes[10] == ' ' && len(era) == 0 {
			dst = append(append(append(dst, v.Bytes[:10]...), 'T'), v.Bytes[11:]...)
			if v.Kind == Instant {
				dst = append(dst, 'Z')
			}
			return dst
		}
	default:
	}
	return append(dst, v.Bytes...)
}

// String is [AppendText], with NULL spelt out.
func (v Value) String() string {
	if v.Kind == Null {
		return "NULL"
	}
	return string(AppendText(make([]byte, 0, 64), v))
}

// AppendJSON appends v as one line of JSON. Numbers keep every digit, and what
// JSON has no form for, such as NaN, is a string as in [AppendText].
func AppendJSON(dst []byte, v Value) []byte {
	switch v.Kind {
	case Null:
		return append(dst, "null"...)
	case Bool:
		return append(dst, v.Bytes...)
	case Number, Float, Float32:
		if isJSONNumber(v.Bytes) {
			return AppendText(dst, v)
		}
		if document, ok := respell(dst, v.Bytes); ok {
			return document
		}
	case JSON:
		if document, err := jsontext.AppendFormat(dst, v.Bytes, jsontext.PreserveRawStrings(true)); err == nil {
			return document
		}
	case Text, Untyped:
		return appendQuoted(dst, v.Bytes)
	default:
	}
	var buf [64]byte
	return appendQuoted(dst, AppendText(buf[:0], v))
}

func isJSONNumber(spelling []byte) bool {
	point := bytes.IndexByte(spelling, '.')
	return IsNumber(spelling) && (point < 0 || point > 0 && spelling[point-1] != '-' && ascii.LeadingDigits(spelling[point+1:]) > 0)
}

// respell appends a number that JSON refuses as it is spelt, such as .5 or 007.
func respell(dst, spelling []byte) ([]byte, bool) {
	number, ok := exact(Value{Number, spelling})
	if !ok {
		return dst, false
	}
	return number.Append(dst, 'g'), true
}

// appendQuoted appends a JSON string. Bytes that are not UTF-8 are shown as
// binary is, so that different values never print alike.
func appendQuoted(dst, text []byte) []byte {
	if !utf8.Valid(text) {
		text = AppendText(nil, Value{Binary, text})
	}
	quoted, _ := jsontext.AppendQuote(dst, text) // Fails only on invalid UTF-8.
	return quoted
}
