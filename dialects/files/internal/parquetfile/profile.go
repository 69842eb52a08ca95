package parquetfile

import (
	"bytes"
	"slices"
	"strconv"
	"time"

	"github.com/cockroachdb/apd/v3"

	"github.com/reconcile/reconcile/reconcile/value"
)

// profile sums up the values of a column, in order to pick a Parquet type that holds them all exactly. Unlike
// [value.Extent], it counts decimals as they are written, so that 2.50 is read back as 2.50.
type profile struct {
	kinds value.KindSet
	// whole and scale are the most digits that a Number has before and after its point.
	whole, scale int
	// Each of these is set once some value does not fit the type that it names.
	notDecimal, notInt64, notDouble, notTime, notMicros, notNanos bool
}

func (p *profile) add(v value.Value) {
	if v.Kind == value.Null {
		return
	}
	p.kinds.Add(v.Kind)
	switch {
	case v.Kind == value.Number:
		p.addNumber(v)
	case v.Kind == value.Time:
		clock, ok := v.TimeOfDay()
		p.notTime = p.notTime || !ok || finerThanNanosecond(v.Bytes)
		p.notMicros = p.notMicros || clock%time.Microsecond != 0
	case v.Kind.Dated():
		t, ok := v.Time()
		p.notTime = p.notTime || !ok || finerThanNanosecond(v.Bytes)
		p.notMicros = p.notMicros || t.Nanosecond()%1000 != 0
		p.notNanos = p.notNanos || !time.Unix(0, t.UnixNano()).Equal(t)
	}
}

// finerThanNanosecond reports whether the text of a time has a digit other than 0 after its ninth decimal.
// No Parquet time type can hold that digit.
func finerThanNanosecond(text []byte) bool {
	_, decimals, _ := bytes.Cut(text, []byte("."))
	return len(decimals) > value.NanosecondScale && len(bytes.TrimRight(decimals, "0")) > value.NanosecondScale
}

func (p *profile) addNumber(v value.Value) {
	whole, fraction, ok := splitDecimal(v.Bytes)
	digits := len(bytes.TrimLeft(whole, "-0"))
	p.whole = max(p.whole, digits)
	p.scale = max(p.scale, len(fraction))
	p.notDecimal = p.notDecimal || !ok
	if digits > value.Int64Digits {
		_, err := strconv.ParseInt(string(whole), 10, 64)
		p.notInt64 = p.notInt64 || err != nil
	}
	if !p.notDouble && (!ok || digits+len(fraction) > 15) {
		f, err := strconv.ParseFloat(string(v.Bytes), 64)
		shortest := value.Value{Kind: value.Number, Bytes: value.AppendFloat(nil, f, 64)}
		p.notDouble = err != nil || !value.Domain{Kind: value.Number}.Equal(v, shortest, new([]byte))
	}
}

// splitDecimal returns a number's digits before and after its point, with any sign in the first. It writes out an
// exponent, and reports false for a number that no decimal type holds.
func splitDecimal(text []byte) (whole, fraction []byte, ok bool) {
	hasLetter := slices.ContainsFunc(text, func(c byte) bool { return c > '9' })
	if hasLetter {
		n, _, err := apd.NewFromString(string(text))
		if err != nil || n.Form != apd.Finite || n.Exponent < -maxPrecision || n.Exponent > maxPrecision {
			return nil, nil, false
		}
		text = n.Append(nil, 'f')
	}
	whole, fraction, _ = bytes.Cut(text, []byte("."))
	return whole, fraction, true
}
