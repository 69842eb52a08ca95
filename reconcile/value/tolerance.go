package value

import (
	"fmt"
	"strings"
	"time"

	"github.com/cockroachdb/apd/v3"
)

// Tolerance is how far apart two numbers or two times may be and still count as equal.
type Tolerance struct {
	// amount is a number, a fraction of the source's value if isRelative, or nanoseconds if isDuration.
	amount                 *apd.Decimal
	isRelative, isDuration bool
}

// ParseTolerance reads a number (0.01), a percentage of the source's value (1%) or a duration (2s).
func ParseTolerance(text string) (*Tolerance, error) {
	digits, isRelative := strings.CutSuffix(text, "%")
	amount, ok := toDecimal(Of(Number, digits))
	if ok && !amount.Negative {
		if isRelative {
			amount.Exponent -= 2
		}
		return &Tolerance{amount: amount, isRelative: isRelative}, nil
	}
	span, err := time.ParseDuration(text)
	if err == nil && span >= 0 {
		return &Tolerance{amount: apd.New(int64(span), 0), isDuration: true}, nil
	}
	return nil, fmt.Errorf("tolerance %q: want a number such as 0.01, a percentage such as 1%% "+
		"or a duration such as 2s", text)
}

// String spells the tolerance as [ParseTolerance] reads it. It is empty for nil.
func (t *Tolerance) String() string {
	switch {
	case t == nil:
		return ""
	case t.isDuration:
		return time.Duration(t.amount.Coeff.Int64()).String()
	case t.isRelative:
		return apd.NewWithBigInt(&t.amount.Coeff, t.amount.Exponent+2).Text('f') + "%"
	}
	return t.amount.Text('f')
}

// Suits reports whether the tolerance can apply to values of a kind.
func (t *Tolerance) Suits(kind Kind) bool {
	if kind == Mixed || t.amount.IsZero() {
		return true
	}
	if t.isDuration {
		return kind.Dated() || kind == Time
	}
	return kind.Numeric()
}

// Within reports whether target is no further from source than the tolerance.
// The arithmetic is exact.
func (t *Tolerance) Within(source, target Value) bool {
	measure := toDecimal
	if t.isDuration {
		measure = nanoseconds
	}
	a, okA := measure(source)
	b, okB := measure(target)
	if !okA || !okB {
		return false
	}
	var gap, allowed apd.Decimal
	arithmetic := apd.MakeErrDecimal(&apd.BaseContext)
	arithmetic.Abs(&gap, arithmetic.Sub(&gap, a, b))
	allowed.Set(t.amount)
	if t.isRelative {
		arithmetic.Abs(&allowed, arithmetic.Mul(&allowed, a, t.amount))
	}
	return arithmetic.Err() == nil && gap.Cmp(&allowed) <= 0
}

// toDecimal returns a finite number in the form that exact arithmetic needs.
func toDecimal(v Value) (*apd.Decimal, bool) {
	number, ok := Domain{Kind: Number}.Convert(v)
	if !ok {
		return nil, false
	}
	d, _, err := apd.NewFromString(string(number.Bytes))
	return d, err == nil && d.Form == apd.Finite
}

// nanoseconds returns a timestamp's distance from 1970, or a time's from midnight.
func nanoseconds(v Value) (*apd.Decimal, bool) {
	t, kind := ParseTime(v.Bytes)
	if kind != Null {
		var sum apd.Decimal
		_, err := apd.BaseContext.Add(&sum, apd.New(t.Unix(), 9), apd.New(int64(t.Nanosecond()), 0))
		return &sum, err == nil
	}
	parts := strings.Split(string(v.Bytes), ":")
	if len(parts) != 3 {
		return nil, false
	}
	span, err := time.ParseDuration(parts[0] + "h" + parts[1] + "m" + parts[2] + "s")
	return apd.New(int64(span), 0), err == nil
}
