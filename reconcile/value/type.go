package value

// The sizes of the types that most engines and file formats have.
const (
	// Int64Digits is the number of digits up to which every integer fits in 64 bits.
	Int64Digits = 18
	// DecimalDigits is the largest precision of a decimal that all of them support.
	DecimalDigits = 38
	// MicrosecondScale and NanosecondScale are values of [Type.Scale] for times.
	MicrosecondScale = 6
	NanosecondScale  = 9
)

// Type describes a column in terms that every engine and file format shares.
type Type struct {
	Kind Kind
	// Elem is the kind of an Array's elements.
	Elem Kind
	// IntegerBits is the width of an integer type, and 0 for any other.
	IntegerBits int
	Unsigned    bool
	// Precision is a decimal's number of digits, and 0 where it has no limit.
	Precision int
	// Scale is the number of decimals of a decimal with a Precision, or of the
	// seconds of a Time, Timestamp or Instant.
	Scale int
	// Length is the largest number of characters, bytes or bits that a value may have,
	// and 0 where there is no limit.
	Length int64
	// Engine names the engine or file format, and Native the type as declared there.
	Engine, Native string
}

func (t Type) String() string {
	if t.Native != "" {
		return t.Native
	}
	return t.Kind.String()
}

// Widen returns a type that holds the values of two types.
func Widen(a, b Type) Type {
	if a == b {
		return a
	}
	domain := Common(a.Domain(), b.Domain())
	wide := Type{Kind: domain.Kind, Elem: domain.Elem}
	switch {
	case a.Kind != b.Kind && (a.Kind == Number || b.Kind == Number) && wide.Kind.Numeric():
		wide.Kind = Number // A float would round.
	case wide.Kind == Float32 && (a.Kind == Float || b.Kind == Float):
		wide.Kind = Float
	case a.fitsInt64() && b.fitsInt64():
		wide.IntegerBits = 64
	case a.fitsDecimal() && b.fitsDecimal():
		wide.Precision, wide.Scale = DecimalDigits, max(a.Scale, b.Scale)
	case wide.Kind.Dated() || wide.Kind == Time:
		wide.Scale = max(a.Scale, b.Scale)
	}
	return wide
}

func (t Type) fitsInt64() bool { return t.IntegerBits > 0 && (t.IntegerBits < 64 || !t.Unsigned) }

func (t Type) fitsDecimal() bool {
	return t.Kind == Number && (t.IntegerBits > 0 || t.Precision > 0 && t.Precision <= DecimalDigits)
}
