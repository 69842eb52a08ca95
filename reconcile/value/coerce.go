package value

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
	"unicode/utf8"

	"github.com/cockroachdb/apd/v3"

	"github.com/reconcile/reconcile/reconcile/internal/ascii"
)

var errNotUTF8 = errors.New("the text is not UTF-8")

// Coerce returns the value that a column of the type keeps when it is given v:
// numbers are rounded, and seconds cut, to the type's decimals. It fails for a
// value of which the column can keep nothing. The error quotes no value.
func (t *Type) Coerce(v Value) (Value, error) {
	given := v.Kind
	if given != t.Kind {
		var ok bool
		// A timestamp loses its time of day in a date column. That is not an error here:
		// the caller compares the result with the original.
		v, ok = t.Domain().Convert(v)
		if !ok && (t.Kind != Date || v.Kind != Date) {
			return v, fmt.Errorf("the %s is no value of type %s", given, t)
		}
	}
	length := len(v.Bytes)
	switch v.Kind {
	case Number:
		return t.coerceNumber(v)
	case Float, Float32:
		if given != t.Kind {
			return t.coerceFloat(v, given)
		}
	case Time, Timestamp, Instant:
		return Value{v.Kind, cutDecimals(v.Bytes, t.Scale)}, nil
	case Text:
		if !utf8.Valid(v.Bytes) {
			return v, errNotUTF8
		}
		if given == UUID && t.Length > 0 && int64(length) > t.Length {
			v.Bytes = bytes.ReplaceAll(v.Bytes, []byte("-"), nil) // The 32 digits alone are the same UUID.
		}
		if t.Length > 0 && int64(length) > t.Length {
			length = utf8.RuneCount(v.Bytes)
		}
	case Bits:
		length = len(bytes.TrimLeft(v.Bytes, "0"))
	default:
	}
	if t.Length > 0 && int64(length) > t.Length {
		return v, fmt.Errorf("the value is too long for %s", t)
	}
	return v, nil
}

// OutOfRange returns the error for a value that is too large or too small for the type.
func (t *Type) OutOfRange() error { return fmt.Errorf("the value is out of range for %s", t) }

func (t *Type) coerceNumber(v Value) (Value, error) {
	isInteger := t.IntegerBits > 0
	// A fast path for an unsigned integer that is too short to overflow. Ten bits hold three digits.
	if isInteger && len(v.Bytes) < (t.IntegerBits-1)*3/10+1 && ascii.LeadingDigits(v.Bytes) == len(v.Bytes) {
		return v, nil
	}
	var n decimal
	finite := n.parse(v.Bytes)
	if !isInteger && (!finite || t.Precision == 0) {
		return v, nil
	}
	maxDigits := max(t.Precision, t.IntegerBits) // For an integer this is only a rough bound.
	if !finite || n.digits() > 0 && (t.Unsigned && n.negative || n.exponent > maxDigits) {
		return v, t.OutOfRange()
	}
	if n.digits()-n.exponent > t.Scale || bytes.ContainsAny(v.Bytes, "eE") ||
		isInteger && bytes.IndexByte(v.Bytes, '.') >= 0 {
		number, ok := toDecimal(v)
		if !ok {
			return v, t.OutOfRange()
		}
		arithmetic := apd.BaseContext.WithPrecision(uint32(maxDigits + t.Scale + 1))
		if _, err := arithmetic.Quantize(number, number, int32(-t.Scale)); err != nil {
			return v, t.OutOfRange()
		}
		number.Negative = number.Negative && !number.IsZero()
		v.Bytes = number.Append(nil, 'f')
		n.parse(v.Bytes)
	}
	var err error
	switch {
	case isInteger && t.Unsigned:
		_, err = strconv.ParseUint(string(v.Bytes), 10, t.IntegerBits)
	case isInteger:
		_, err = strconv.ParseInt(string(v.Bytes), 10, t.IntegerBits)
	case n.digits() > 0 && n.exponent > t.Precision-t.Scale:
		err = strconv.ErrRange
	}
	if err != nil {
		return v, t.OutOfRange()
	}
	return v, nil
}

func (t *Type) coerceFloat(v Value, given Kind) (Value, error) {
	bits := min(t.Kind.FloatBits(), given.FloatBits())
	f, err := strconv.ParseFloat(string(v.Bytes), bits)
	if err != nil && math.IsInf(f, 0) {
		return v, t.OutOfRange()
	}
	return Value{v.Kind, AppendFloat(nil, f, bits)}, nil
}

// cutDecimals truncates the seconds of a time to scale decimals.
func cutDecimals(text []byte, scale int) []byte {
	point := bytes.LastIndexByte(text, '.')
	if point < 0 || ascii.LeadingDigits(text[point+1:]) <= scale {
		return text
	}
	_, era := splitEra(text)
	kept := bytes.TrimSuffix(text[:point+1+scale], []byte("."))
	return append(bytes.Clone(kept), era...)
}
