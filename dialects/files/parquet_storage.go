package files

import (
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"

	"github.com/reconcile/reconcile/reconcile/value"
)

// storeFunc converts a value that is not NULL.
type storeFunc func(value.Value) parquet.Value

// storage picks the column's Parquet type. Values that no one type holds exactly are stored as text.
func (p *profile) storage(declared value.Type) (parquet.Node, storeFunc) {
	if p.kinds == 0 {
		p.kinds = 1 << declared.Kind
	}
	only := func(kinds kindSet) bool { return p.kinds&^kinds == 0 }
	if declared.Kind == value.Number && 0 < declared.Precision && declared.Precision <= 38 && declared.Scale > 0 {
		p.whole, p.scale = max(p.whole, declared.Precision-declared.Scale), max(p.scale, declared.Scale)
	}
	switch {
	case only(1 << value.Bool):
		return parquet.Leaf(parquet.BooleanType), func(v value.Value) parquet.Value { return parquet.BooleanValue(string(v.Bytes) == value.True) }
	case only(1 << value.Binary):
		return parquet.Leaf(parquet.ByteArrayType), storeBytes
	case only(1 << value.JSON):
		return parquet.JSON(), storeBytes
	case only(1 << value.Float32):
		return parquet.Leaf(parquet.FloatType), func(v value.Value) parquet.Value { return parquet.FloatValue(float32(floatOf(v, 32))) }
	case only(1<<value.Number) && !p.notDecimal && p.whole+p.scale <= maxDecimalDigits:
		return p.decimalStorage()
	case only(numericKinds) && !p.notDouble:
		return parquet.Leaf(parquet.DoubleType), func(v value.Value) parquet.Value { return parquet.DoubleValue(floatOf(v, 64)) }
	case (only(datedKinds) || only(1<<value.Time)) && !p.notTime && (!p.notMicros || !p.notNanos):
		return p.timeStorage()
	}
	return parquet.String(), func(v value.Value) parquet.Value {
		if v.Kind != value.Text && v.Kind != value.Untyped || !utf8.Valid(v.Bytes) {
			v.Bytes = appendValidText(nil, v)
		}
		return storeBytes(v)
	}
}

func storeBytes(v value.Value) parquet.Value { return parquet.ByteArrayValue(v.Bytes) }

func floatOf(v value.Value, bits int) float64 {
	f, _ := strconv.ParseFloat(string(v.Bytes), bits) // The kind promises a number.
	return f
}

func (p *profile) decimalStorage() (parquet.Node, storeFunc) {
	var digits []byte
	unscaled := func(v value.Value) []byte {
		whole, fraction, _ := splitDecimal(v.Bytes)
		digits = append(append(digits[:0], whole...), fraction...)
		for range p.scale - len(fraction) {
			digits = append(digits, '0')
		}
		return digits
	}
	storeInt64 := func(v value.Value) parquet.Value {
		n, _ := strconv.ParseInt(string(unscaled(v)), 10, 64) // The profile says that it fits.
		return parquet.Int64Value(n)
	}
	precision := p.whole + p.scale
	switch {
	case p.scale == 0 && !p.notInt64:
		return parquet.Int(64), storeInt64
	case precision <= 18:
		return parquet.Decimal(p.scale, 18, parquet.Int64Type), storeInt64
	}
	size := 16
	if precision > 38 {
		size = 32
	}
	wrap := new(big.Int).Lsh(big.NewInt(1), uint(8*size))
	return parquet.Decimal(p.scale, max(precision, 38), parquet.FixedLenByteArrayType(size)), func(v value.Value) parquet.Value {
		n, _ := new(big.Int).SetString(string(unscaled(v)), 10)
		return parquet.FixedLenByteArrayValue(n.Mod(n, wrap).FillBytes(make([]byte, size)))
	}
}

func (p *profile) timeStorage() (parquet.Node, storeFunc) {
	unit, count := parquet.Microsecond, time.Time.UnixMicro
	if p.notMicros {
		unit, count = parquet.Nanosecond, time.Time.UnixNano
	}
	switch p.kinds {
	case 1 << value.Time:
		return parquet.TimeAdjusted(unit, false), func(v value.Value) parquet.Value {
			clock, _ := parseClock(v.Bytes)
			return parquet.Int64Value(int64(clock / unit.Duration()))
		}
	case 1 << value.Date:
		return parquet.Date(), func(v value.Value) parquet.Value {
			t, _ := parseDated(v.Bytes)
			return parquet.Int32Value(int32(t.Unix() / secondsPerDay))
		}
	}
	return parquet.TimestampAdjusted(unit, p.kinds&(1<<value.Instant) != 0), func(v value.Value) parquet.Value {
		t, _ := parseDated(v.Bytes)
		return parquet.Int64Value(count(t))
	}
}
