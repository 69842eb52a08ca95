package files

import (
	"bytes"
	"slices"
	"strconv"
	"time"

	"github.com/cockroachdb/apd/v3"

	"github.com/reconcile/reconcile/reconcile/value"
)

// kindSet has a bit for each [value.Kind].
type kindSet uint32

const (
	numericKinds kindSet = 1<<value.Number | 1<<value.Float | 1<<value.Float32
	datedKinds   kindSet = 1<<value.Date | 1<<value.Timestamp | 1<<value.Instant
)

// profile is what a column's values ask of the Parquet type that is to hold them.
type profile struct {
	kinds kindSet
	// whole and scale are the most digits that a Number has before and after its point.
	whole, scale int
	// These are set once a value does not fit such a type.
	notDecimal, notInt64, notDouble, notTime, notMicros, notNanos bool
}

func (p *profile) add(v value.Value) {
	if v.Kind == value.Null {
		return
	}
	p.kinds |= 1 << v.Kind
	switch {
	case v.Kind == value.Number:
		p.addNumber(v)
	case v.Kind == value.Time:
		clock, ok := parseClock(v.Bytes)
		p.notTime, p.notMicros = p.notTime || !ok, p.notMicros || clock%time.Microsecond != 0
	case v.Kind.Dated():
		t, ok := parseDated(v.Bytes)
		p.notTime, p.notMicros = p.notTime || !ok, p.notMicros || t.Nanosecond()%1000 != 0
		p.notNanos = p.notNanos || !time.Unix(0, t.UnixNano()).Equal(t)
	}
}

func (p *profile) addNumber(v value.Value) {
	whole, fraction, ok := splitDecimal(v.Bytes)
	digits := len(bytes.TrimLeft(whole, "-0"))
	p.whole, p.scale, p.notDecimal = max(p.whole, digits), max(p.scale, len(fraction)), p.notDecimal || !ok
	if digits > 18 {
		_, err := strconv.ParseInt(string(whole), 10, 64)
		p.notInt64 = p.notInt64 || err != nil
	}
	if !p.notDouble && (!ok || digits+len(fraction) > 15) {
		f, err := strconv.ParseFloat(string(v.Bytes), 64)
		shortest := value.Value{Kind: value.Number, Bytes: value.AppendFloat(nil, f, 64)}
		p.notDouble = err != nil || !value.Domain{Kind: value.Number}.Equal(v, shortest, new([]byte))
	}
}

// splitDecimal returns a number's digits on either side of its point, the first with the sign.
// It reports false for a number that no decimal type holds.
func splitDecimal(spelling []byte) (whole, fraction []byte, ok bool) {
	if hasLetter := slices.ContainsFunc(spelling, func(c byte) bool { return c > '9' }); hasLetter {
		n, _, err := apd.NewFromString(string(spelling))
		if err != nil || n.Form != apd.Finite || n.Exponent < -maxDecimalDigits || n.Exponent > maxDecimalDigits {
			return nil, nil, false
		}
		spelling = n.Append(nil, 'f')
	}
	whole, fraction, _ = bytes.Cut(spelling, []byte("."))
	return whole, fraction, true
}
