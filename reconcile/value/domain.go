package value

import "bytes"

// Domain is the terms on which the values of one column are compared. A value
// that cannot be read as the domain's kind keeps its own, and so differs from
// every value that can.
type Domain struct {
	Kind Kind
	// Elem is the kind of an Array's elements.
	Elem Kind
	// Trim ignores white space around text, and Fold ignores its letter case.
	Trim, Fold bool
}

// Domain returns the domain in which a column is compared with one of its own type.
func (t Type) Domain() Domain { return Domain{Kind: t.Kind, Elem: t.Elem} }

// Common returns the domain in which columns of two domains are compared.
func Common(a, b Domain) Domain {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a.Kind == Null:
		return b
	case a.Kind == b.Kind && a.Elem != b.Elem:
		if a.Elem.Numeric() && b.Elem.Numeric() {
			return Domain{Kind: Array, Elem: Number}
		}
		return Domain{Kind: Array, Elem: Text}
	case a.Kind == b.Kind, b.Kind == Untyped:
		return a
	case b.Kind == Mixed:
		return beside(a)
	case a.Kind == Text && (b.Kind == Set || b.Kind == Other):
		return a
	case a.Kind == Bool && b.Kind == Bits, a.Kind.Numeric() && b.Kind == Bits:
		return Domain{Kind: Number}
	case a.Kind == Text, a.Kind == Binary && b.Kind == UUID,
		(a.Kind == Bool || a.Kind.Numeric()) && b.Kind.Numeric(),
		a.Kind.Dated() && b.Kind.Dated(),
		a.Kind == JSON && (b.Kind == Array || b.Kind == Set), a.Kind == Array && b.Kind == Set:
		return b
	case (a.Kind == Time || a.Kind == Binary) && b.Kind == Other:
		return a
	case b.Kind == JSON && (a.Kind == Bool || a.Kind.Numeric()):
		return b
	}
	return Domain{Kind: Mixed}
}

// beside returns the domain for a column that is compared with a Mixed one.
func beside(d Domain) Domain {
	if d.Kind == Untyped {
		return Domain{Kind: Text}
	}
	return d
}

// IgnoresSpaceOrCase reports whether the user has asked that different values count as equal.
func (d Domain) IgnoresSpaceOrCase() bool { return d.Trim || d.Fold }

// Equal reports whether two values are equal in the domain. It uses *scratch as
// working space.
func (d Domain) Equal(a, b Value, scratch *[]byte) bool {
	if bytes.Equal(a.Bytes, b.Bytes) && (a.Kind == b.Kind || d.Kind != Mixed && spelledAlike(a.Kind, b.Kind)) {
		return true
	}
	if d.Kind == Untyped && a.Kind.Dated() != b.Kind.Dated() { // Among cells of many kinds, text may spell the other's time.
		d.Kind = Instant
	}
	keys := d.AppendKey((*scratch)[:0], a)
	split := len(keys)
	keys = d.AppendKey(keys, b)
	*scratch = keys
	return bytes.Equal(keys[:split], keys[split:])
}

// spelledAlike reports whether one spelling means one value in both kinds.
func spelledAlike(a, b Kind) bool {
	if a > b {
		a, b = b, a
	}
	return a == Text && b != Untyped || a.Numeric() && b.Numeric() || a.Dated() && b.Dated()
}

// OneSpelling reports whether a column of the given kind has only one way to
// hold each value of the domain, so that the server's own = finds it. Text read
// as numbers has many, such as "1.5" and "1.50".
func (d Domain) OneSpelling(column Kind) bool {
	switch d.Kind {
	case Text, Binary, Mixed:
		return true
	case Float, Float32, JSON, Array, Set:
		return false
	default:
		return column != Text && column != Mixed
	}
}
