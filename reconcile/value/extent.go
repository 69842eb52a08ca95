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
	// Whole and Decimals are the most digits before and after the point, of numbers or of seconds.
	Whole, Decimals int
	// NotFinite is set by a number that is NaN or infinite.
	NotFinite bool
	// BeyondDay is set by a Time that is negative or passes 24 hours.
	BeyondDay bool
	// FarDate is set by a date outside the years 0 to 9999, and NoSuchDate by one such as 0000-00-00 or February 30.
	FarDate, NoSuchDate bool

	// kinds has a bit for each kind seen.
	kinds uint32
	// stray is set by a value that the declared type does not cover, and raw by bytes that are no text.
	stray, raw bool
}

// fragileJSON matches what engines that parse JSON round or refuse: long numbers, large exponents and NUL.
var fragileJSON = regexp.MustCompile(`[:,\[\s-][\d.]{16}|^[\d.]{16}|\d[eE][+-]?\d{3}|\\u0000`)

// Observe takes in a value of a column with the declared type.
func (e *Extent) Observe(declared *Type, v Value) {
	if v.Kind == Null {
		e.Nulls = true
		return
	}
	e.kinds |= 1 << v.Kind
	e.Length = max(e.Length, len(v.Bytes))
	if v.Kind == Binary && declared.Kind != Binary && !utf8.Valid(v.Bytes) {
		e.raw = true
	}
	if v.Kind != declared.Kind {
		if converted, ok := declared.Domain().Convert(v); ok && (!v.Kind.Numeric() || declared.Kind != Bool) {
			v = converted
		} else {
			e.stray = e.stray || !ok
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
		e.BeyondDay = e.BeyondDay || v.Kind == Time && (bytes.IndexByte(v.Bytes, ':') != 2 || string(v.Bytes[:2]) > "23" || v.Bytes[0] == '-')
		_, decimals, _ := bytes.Cut(trimDecimals(v.Bytes), []byte("."))
		e.Decimals = max(e.Decimals, ascii.LeadingDigits(decimals))
	case JSON:
		e.stray = e.stray || !jsontext.Value(v.Bytes).IsValid() || fragileJSON.Match(v.Bytes)
	default:
	}
}

// IsPlainDate reports whether a dated value is of the years 1000 to 9999, on a day that
// every month has. It is a quick test that most dates pass, and that every engine can hold.
func IsPlainDate(date []byte) bool {
	return len(date) >= dateSize && date[0] > '0' && date[4] == '-' && date[len(date)-1] != 'C' &&
		string(date[5:7]) >= "01" && string(date[5:7]) <= "12" && string(date[8:10]) >= "01" && string(date[8:10]) <= "28"
}

func (e *Extent) observeDate(date []byte) {
	if _, era := splitEra(date); len(era) > 0 || len(date) < dateSize || date[4] != '-' {
		e.FarDate = true
	} else if day, kind := ParseTime(date[:dateSize]); kind == Null || day.Year() == 0 {
		e.NoSuchDate = true
	}
}

// Cover returns the declared type, widened to hold every value seen. It keeps
// Engine and Native, since the engine that declared the type holds them all.
func (e *Extent) Cover(declared Type) Type {
	const integerDigits, microseconds = 19, 6
	only := func(kinds ...Kind) bool {
		seen := e.kinds
		for _, kind := range kinds {
			seen &^= 1 << kind
		}
		return seen == 0 && e.kinds != 0
	}
	whole := e.Decimals == 0 && !e.NotFinite
	covering := Type{Kind: Text, Engine: declared.Engine, Native: declared.Native}
	switch kind := declared.Kind; {
	case e.stray || kind == Mixed || kind == Untyped || kind == Null:
		switch {
		case e.raw || only(Binary):
			covering.Kind = Binary
		case kind == JSON:
		case only(Float):
			covering.Kind = Float
		case only(Number, Float):
			if covering.Kind = Number; whole && e.Whole < integerDigits {
				covering.IntegerBits = 64
			}
		}
	case declared.IntegerBits > 0 && e.kinds&(1<<Float) != 0:
		covering.Kind = Number
	case (kind == Time || kind.Dated()) && e.Decimals > microseconds:
	case kind == Time || kind.Dated():
		declared.Scale = min(max(declared.Scale, e.Decimals), microseconds)
		return declared
	default:
		return declared
	}
	return covering
}
