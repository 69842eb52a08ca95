package value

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
