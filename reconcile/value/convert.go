package value

import (
	"bytes"
	"encoding/hex"
	"math/big"
	"strings"
	"unicode/utf8"

	"github.com/google/uuid"
)

// Convert returns v as a value of the domain's kind. It reports false if that kind has no such value, as for "abc"
// and Number. It never rounds: a number keeps its digits, whatever the precision of the float that is to hold it.
// NULL stays NULL.
func (d Domain) Convert(v Value) (Value, bool) {
	if v.Kind == d.Kind || v.Kind == Null {
		return v, true
	}
	switch d.Kind {
	case Text, Other:
		if v.Kind == Binary {
			point, ok := pointToText(v.Bytes)
			if ok && d.Kind == Other {
				return point, true
			}
			return Value{d.Kind, v.Bytes}, utf8.Valid(v.Bytes)
		}
		return Value{d.Kind, v.Bytes}, true
	case Binary:
		return toBinary(v)
	case Bool:
		return toBool(v)
	case Number, Float, Float32:
		return toNumber(v, d.Kind)
	case Date, Timestamp, Instant:
		return toDated(v, d.Kind)
	case Time:
		return Value{Time, v.Bytes}, (v.Kind.Textual() || v.Kind == Other) && clockPattern.Match(v.Bytes)
	case UUID:
		return toUUID(v)
	case JSON:
		return d.toJSON(v)
	case Array:
		return d.toArray(v)
	case Set:
		return toSet(v)
	case Bits:
		return toBits(v)
	default:
		return v, true
	}
}

// toBinary takes text as its own bytes, except for the \x and 0x forms in which files hold binary values.
func toBinary(v Value) (Value, bool) {
	digits, escaped := bytes.CutPrefix(v.Bytes, []byte(`\x`))
	switch {
	case v.Kind == Untyped && escaped:
		raw, err := hex.AppendDecode(nil, digits)
		return Value{Binary, raw}, err == nil
	case v.Kind == Untyped && bytes.HasPrefix(v.Bytes, []byte("0x")):
		if raw, err := hex.AppendDecode(nil, v.Bytes[len("0x"):]); err == nil {
			return Value{Binary, raw}, true
		}
	case v.Kind == Other:
		return pointToBinary(v.Bytes)
	case v.Kind == UUID:
		id, err := uuid.ParseBytes(v.Bytes)
		return Value{Binary, id[:]}, err == nil
	}
	return Value{Binary, v.Bytes}, v.Kind.Textual()
}

func toBool(v Value) (Value, bool) {
	if v.Kind.Textual() {
		switch strings.ToLower(string(v.Bytes)) {
		case "true", "t":
			return Of(Bool, True), true
		case "false", "f":
			return Of(Bool, False), true
		}
	}
	n, ok := toNumber(v, Number)
	var scratch []byte
	if ok && (Domain{Kind: Number}).Equal(n, one, &scratch) {
		return Of(Bool, True), true
	}
	return Of(Bool, False), ok && Domain{Kind: Number}.Equal(n, zero, &scratch)
}

func toNumber(v Value, kind Kind) (Value, bool) {
	switch {
	case v.Kind == Bool:
		return Value{kind, boolNumber(v).Bytes}, true
	case v.Kind == Bits:
		n, ok := new(big.Int).SetString(string(v.Bytes), 2)
		return Value{kind, n.Append(nil, 10)}, ok
	case v.Kind == Float32 && kind == Number:
		if shortest, ok := appendShortestFloat32(nil, v.Bytes); ok {
			return Value{kind, shortest}, true
		}
	}
	ok := v.Kind.Numeric() || v.Kind.Textual() && (IsNumber(v.Bytes) || nonFiniteTag(v.Bytes) != 0)
	return Value{kind, v.Bytes}, ok
}

func toUUID(v Value) (Value, bool) {
	id, err := uuid.FromBytes(v.Bytes)
	if v.Kind != Binary {
		id, err = uuid.ParseBytes(v.Bytes)
	}
	// The library also accepts a UUID between any two characters, which the limit on length rules out.
	return Of(UUID, id.String()), err == nil && len(v.Bytes) <= 36
}

func toBits(v Value) (Value, bool) {
	if v.Kind.Textual() {
		return Value{Bits, v.Bytes}, len(bytes.Trim(v.Bytes, "01")) == 0
	}
	number, ok := toNumber(v, Number)
	n, whole := new(big.Int).SetString(string(number.Bytes), 10)
	return Value{Bits, n.Append(nil, 2)}, ok && whole && n.Sign() >= 0
}
