package value

import (
	"bytes"
	"regexp"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/reconcile/reconcile/reconcile/internal/ascii"
)

// Extent measures the values of a column, to find a type that holds them all.
// The zero value has seen none.
type Extent struct {
	Nulls bool
	// Length is the size in bytes of the longest value.
	Length int
	// Whole and Decimals are the largest numbers of digits before and after the point, of numbers or of seconds.
	Whole, Decimals int
	// NotFinite is set by a number that is NaN or infinite.
	NotFinite bool
	// BeyondDay is set by a Time that is negative or passes 24 hours.
	BeyondDay bool
	// FarDate is set by a date outside the years 0 to 9999, and NoSuchDate by one such as 0000-00-00 or February 30.
	FarDate, NoSuchDate bool

	kinds KindSet
	// outsideType is set by a value that the declared type cannot hold,
	// and notUTF8 by one in a column not declared as binary that is not valid text.
	outsideType, notUTF8 bool
}

// unportableJSON matches what engines that parse JSON round or refuse: long numbers, large exponents and NUL.
var unportableJSON = regexp.MustCompile(`[:,\[\s-][\d.]{16}|^[\d.]{16}|\d[eE][+-]?\d{3}|\\u0000`)

// Observe adds a value of a column with the declared type.
func (e *Extent) Observe(declared *Type, v Value) {
	if v.Kind == Null {
		e.Nulls = true
		return
	}
	e.kinds.Add(v.Kind)
	e.Length = max(e.Length, len(v.Bytes))
	if v.Kind == Binary && declared.Kind != Binary && !utf8.Valid(v.Bytes) {
		e.notUTF8 = true
	}
	if v.Kind != declared.Kind {
		converted, ok := declared.Domain().Convert(v)
		if ok && (!v.Kind.Numeric() || declared.Kind != Bool) {
			v = converted
		} else {
			e.outsideType = e.outsideType || !ok
		}
	}
	if v.Kind.Dated() && !IsPlainDate(v.Bytes) {
		e.observeDate(v.Bytes)
	}
	switch v.Kind {
	case Number, Float, Float32:
		var n decimal
		if !n.parse(v.Bytes) {
			e.NotFinite = true
		} else if n.digits() > 0 {
			e.Whole, e.Decimals = max(e.Whole, n.exponent), max(e.Decimals, n.digits()-n.exponent)
		}
	case Time, Timestamp, Instant:
		e.BeyondDay = e.BeyondDay || v.Kind == Time && isBeyondDay(v.Bytes)
		_, decimals, _ := bytes.Cut(trimDecimals(v.Bytes), []byte("."))
		e.Decimals = max(e.Decimals, ascii.LeadingDigits(decimals))
	case JSON:
		e.outsideType = e.outsideType || !jsontext.Value(v.Bytes).IsValid() || unportableJSON.Match(v.Bytes)
	default:
	}
}

// isBeyondDay reports whether the text of a Time is negative, or 24 hours or more.
func isBeyondDay(clock []byte) bool {
	return bytes.IndexByte(clock, ':') != 2 || string(clock[:2]) > "23" || clock[0] == '-'
}

// IsPlainDate reports whether a dated value is of the years 1000 to 9999, on a day that
// every month has. It is a quick test that most dates pass, and that every engine can hold.
func IsPlainDate(date []byte) bool {
	return len(date) >= dateSize && date[0] > '0' && date[4] == '-' && date[len(date)-1] != 'C' &&
		string(date[5:7]) >= "01" && string(date[5:7]) <= "12" &&
		string(date[8:10]) >= "01" && string(date[8:10]) <= "28"
}

func (e *Extent) observeDate(date []byte) {
	_, era := splitEra(date)
	if len(era) > 0 || len(date) < dateSize || date[4] != '-' {
		e.FarDate = true
		return
	}
	day, kind := ParseTime(date[:dateSize])
	if kind == Null || day.Year() == 0 {
		e.NoSuchDate = true
	}
}

// Cover returns the declared type, widened to hold every value seen. It keeps
// Engine and Native, since the engine that declared the type holds them all.
func (e *Extent) Cover(declared Type) Type {
	whole := e.Decimals == 0 && !e.NotFinite
	covering := Type{Kind: Text, Engine: declared.Engine, Native: declared.Native}
	kind := declared.Kind
	switch {
	case e.outsideType || kind == Mixed || kind == Untyped || kind == Null:
		switch {
		case e.notUTF8 || e.kinds.Only(Binary):
			covering.Kind = Binary
		case kind == JSON:
		case e.kinds.Only(Float):
			covering.Kind = Float
		case e.kinds.Only(Number, Float):
			covering.Kind = Number
			if whole && e.Whole <= Int64Digits {
				covering.IntegerBits = 64
			}
		}
	case declared.IntegerBits > 0 && e.kinds.Has(Float):
		covering.Kind = Number
	case (kind == Time || kind.Dated()) && e.Decimals > MicrosecondScale:
	case kind == Time || kind.Dated():
		declared.Scale = min(max(declared.Scale, e.Decimals), MicrosecondScale)
		return declared
	default:
		return declared
	}
	return covering
}
