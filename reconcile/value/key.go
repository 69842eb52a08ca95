package value

import (
	"bytes"

	"golang.org/x/text/cases"
)

// The first byte of a key. Numbers take all those from tagNegInfinity to tagNaN.
const (
	tagNull = 0x00
	tagDate = 0x60 + iota
	tagTime
	tagUUID
	tagText
	tagBinary
	tagJSON
	tagSet
)

// AppendKey appends the canonical form of v. Two values are equal in the domain
// exactly when their keys are, bytes.Compare orders keys (NULL first, numbers
// by value, text by bytes), and no key is a prefix of another, so keys can be joined.
func (d Domain) AppendKey(dst []byte, v Value) []byte {
	if v.Kind == Number && (d.Kind == Number || d.Kind == Untyped) {
		if key, ok := appendIntegerKey(dst, v.Bytes); ok {
			return key
		}
	}
	return d.appendAnyKey(dst, v)
}

func (d Domain) appendAnyKey(dst []byte, v Value) []byte {
	if v.Kind != d.Kind && v.Kind != Null {
		v = d.convertForKey(v)
	}
	switch v.Kind {
	case Null:
		return append(dst, tagNull)
	case Number, Float, Float32:
		if key, ok := d.appendNumberKey(dst, v); ok {
			return key
		}
	case Bool:
		key, _ := d.appendNumberKey(dst, boolNumber(v))
		return key
	case Date, Timestamp, Instant:
		day, era := splitEra(v.Bytes)
		day = bytes.TrimSuffix(trimDecimals(day), []byte(" 00:00:00"))
		return append(append(append(append(dst, tagDate), day...), era...), 0)
	case Time:
		return appendBytesKey(dst, tagTime, trimDecimals(v.Bytes))
	case UUID:
		return appendBytesKey(dst, tagUUID, v.Bytes)
	case Binary:
		return appendBytesKey(dst, tagBinary, v.Bytes)
	case JSON, Array:
		if key, ok := d.appendDocumentKey(dst, v); ok {
			return key
		}
	case Set:
		return appendSetKey(dst, v)
	default:
	}
	return appendBytesKey(dst, tagText, d.normalizeText(v.Bytes))
}

// convertForKey converts a value to the domain's kind, unless the two kinds already have keys of the same form.
func (d Domain) convertForKey(v Value) Value {
	if d.Kind == Untyped || d.Kind.Numeric() && v.Kind.Numeric() || d.Kind.Dated() && v.Kind.Dated() ||
		d.Kind == Array && v.Kind == JSON {
		return v
	}
	if d.Trim && v.Kind.Textual() {
		v.Bytes = bytes.TrimSpace(v.Bytes)
	}
	// Text is read as an exact number or a full time, so that reading it rounds nothing.
	switch {
	case d.Kind.Numeric():
		d.Kind = Number
	case d.Kind.Dated():
		d.Kind = Instant
	}
	if converted, ok := d.Convert(v); ok {
		return converted
	}
	return v
}

func (d Domain) normalizeText(text []byte) []byte {
	if d.Trim {
		text = bytes.TrimSpace(text)
	}
	if d.Fold {
		text = cases.Fold().Bytes(text)
	}
	return text
}

// appendBytesKey ends the bytes with 00 00, and writes a zero byte as 00 FF.
func appendBytesKey(dst []byte, tag byte, b []byte) []byte {
	dst = append(dst, tag)
	for {
		zero := bytes.IndexByte(b, 0)
		if zero < 0 {
			return append(append(dst, b...), 0, 0)
		}
		dst = append(append(dst, b[:zero]...), 0, 0xFF)
		b = b[zero+1:]
	}
}
