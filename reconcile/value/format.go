package value

import (
	"bytes"
	"encoding/hex"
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
		if shortest, ok := appendShortestFloat32(dst, v.Bytes); ok {
			return shortest
		}
	case Timestamp, Instant:
		_, era := splitEra(v.Bytes)
		if len(v.Bytes) > 10 && v.Bytes[10] == ' ' && len(era) == 0 {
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

// String is [AppendText], except that it gives "NULL" for NULL.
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
		if document, ok := appendNormalizedNumber(dst, v.Bytes); ok {
			return document
		}
	case JSON:
		document, err := jsontext.AppendFormat(dst, v.Bytes, jsontext.PreserveRawStrings(true))
		if err == nil {
			return document
		}
	case Text, Untyped:
		return appendQuoted(dst, v.Bytes)
	default:
	}
	var buf [64]byte
	return appendQuoted(dst, AppendText(buf[:0], v))
}

func isJSONNumber(text []byte) bool {
	point := bytes.IndexByte(text, '.')
	return IsNumber(text) &&
		(point < 0 || point > 0 && text[point-1] != '-' && ascii.LeadingDigits(text[point+1:]) > 0)
}

// appendNormalizedNumber appends a number that JSON would refuse as it is written, such as .5 or 007.
func appendNormalizedNumber(dst, text []byte) ([]byte, bool) {
	number, ok := toDecimal(Value{Number, text})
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
