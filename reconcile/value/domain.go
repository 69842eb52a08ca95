package value

import (
	"bytes"

	"github.com/reconcile/reconcile/reconcile/internal/ascii"
)

// Domain is the rules by which the values of one column are compared: as which kind, and whether white space and
// letter case count. A value that cannot be converted to the domain's kind keeps its own, and so differs from every
// value that can.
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
		return commonWithMixed(a)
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

// commonWithMixed returns the domain for a column that is compared with a Mixed one.
func commonWithMixed(d Domain) Domain {
	if d.Kind == Untyped {
		return Domain{Kind: Text}
	}
	return d
}

// IgnoresSpaceOrCase reports whether Trim or Fold is set, so that texts that differ may still be equal.
func (d Domain) IgnoresSpaceOrCase() bool { return d.Trim || d.Fold }

// Equal reports whether two values are equal in the domain. It uses *scratch as
// working space.
func (d Domain) Equal(a, b Value, scratch *[]byte) bool {
	if bytes.Equal(a.Bytes, b.Bytes) && (a.Kind == b.Kind || d.Kind != Mixed && shareTextForm(a.Kind, b.Kind)) {
		return true
	}
	return !d.plainlyDiffer(a, b) && d.equalKeys(a, b, scratch)
}

// plainlyDiffer is a fast path of [Domain.Equal] for the commonest values whose bytes differ. It may report false for
// any two.
func (d Domain) plainlyDiffer(a, b Value) bool {
	switch {
	case a.Kind != b.Kind:
		return false
	case a.Kind == Text:
		return (d.Kind == Text || d.Kind == Mixed) && !d.IgnoresSpaceOrCase()
	case a.Kind.Dated():
		return d.Kind.Dated() && len(a.Bytes) == len(b.Bytes)
	case a.Kind == Number && d.Kind == Number:
		x, y := plainDigits(a.Bytes), plainDigits(b.Bytes)
		return x != nil && y != nil && !bytes.Equal(x, y)
	}
	return false
}

// plainDigits returns a number's text without the zeros and the point at its end. It returns nil unless the number
// starts with 1 to 9 and has no exponent, which leaves equal numbers no other way to differ.
func plainDigits(number []byte) []byte {
	if len(number) == 0 || number[0] == '0' || !ascii.IsDigit(number[0]) {
		return nil
	}
	end := 0
	for i, c := range number {
		if c > '9' {
			return nil
		} else if c > '0' {
			end = i + 1
		}
	}
	return number[:end]
}

func (d Domain) equalKeys(a, b Value, scratch *[]byte) bool {
	// In a column whose cells have many kinds, a date on one side may be written as text on the other.
	if d.Kind == Untyped && a.Kind.Dated() != b.Kind.Dated() {
		d.Kind = Instant
	}
	keys := d.AppendKey((*scratch)[:0], a)
	split := len(keys)
	keys = d.AppendKey(keys, b)
	*scratch = keys
	return bytes.Equal(keys[:split], keys[split:])
}

// shareTextForm reports whether the same bytes mean the same value in both kinds.
func shareTextForm(a, b Kind) bool {
	if a > b {
		a, b = b, a
	}
	return a == Text && b != Untyped || a.Numeric() && b.Numeric() || a.Dated() && b.Dated()
}

// OneSpelling reports whether a column of the given kind has only one way to store each value of the domain, so that
// the server's own = finds it. A text column that is compared as numbers has many, such as "1.5" and "1.50".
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
