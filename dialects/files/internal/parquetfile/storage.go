package parquetfile

import (
	"math/big"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/reconcile/value"
)

// storeFunc converts a value that is not NULL to its column's Parquet type.
type storeFunc func(value.Value) parquet.Value

// storage picks the column's Parquet type. Values that no one type holds exactly are stored as text.
func (p *profile) storage(declared value.Type) (parquet.Node, storeFunc) {
	if p.kinds == 0 {
		p.kinds.Add(declared.Kind)
	}
	only := p.kinds.Only
	onlyTimes := only(value.Date, value.Timestamp, value.Instant) || only(value.Time)
	portable := 0 < declared.Precision && declared.Precision <= value.DecimalDigits
	if declared.Kind == value.Number && portable && declared.Scale > 0 {
		p.whole, p.scale = max(p.whole, declared.Precision-declared.Scale), max(p.scale, declared.Scale)
	}
	switch {
	case only(value.Bool):
		return parquet.Leaf(parquet.BooleanType), storeBool
	case only(value.Binary):
		return parquet.Leaf(parquet.ByteArrayType), storeBytes
	case only(value.JSON):
		return parquet.JSON(), storeBytes
	case only(value.Float32):
		return parquet.Leaf(parquet.FloatType), storeFloat
	case only(value.Number) && !p.notDecimal && p.whole+p.scale <= maxPrecision:
		return p.decimalStorage()
	case only(value.Number, value.Float, value.Float32) && !p.notDouble:
		return parquet.Leaf(parquet.DoubleType), storeDouble
	case onlyTimes && !p.notTime && (!p.notMicros || !p.notNanos):
		return p.timeStorage()
	}
	return parquet.String(), func(v value.Value) parquet.Value {
		if !v.Kind.Textual() || !utf8.Valid(v.Bytes) {
			v.Bytes = codec.AppendValidText(nil, v)
		}
		return storeBytes(v)
	}
}

func storeBool(v value.Value) parquet.Value {
	return parquet.BooleanValue(string(v.Bytes) == value.True)
}

func storeFloat(v value.Value) parquet.Value { return parquet.FloatValue(float32(v.Float())) }

// storeDouble parses even a Float32 in 64 bits, so that its 0.1 is read back as 0.1.
func storeDouble(v value.Value) parquet.Value {
	return parquet.DoubleValue(value.Value{Kind: value.Float, Bytes: v.Bytes}.Float())
}

func storeBytes(v value.Value) parquet.Value { return parquet.ByteArrayValue(v.Bytes) }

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
	case precision <= value.Int64Digits:
		return parquet.Decimal(p.scale, value.Int64Digits, parquet.Int64Type), storeInt64
	}
	size := 16
	if precision > value.DecimalDigits {
		size = 32
	}
	wrap := new(big.Int).Lsh(big.NewInt(1), uint(8*size))
	node := parquet.Decimal(p.scale, max(precision, value.DecimalDigits), parquet.FixedLenByteArrayType(size))
	return node, func(v value.Value) parquet.Value {
		n, _ := new(big.Int).SetString(string(unscaled(v)), 10)
		return parquet.FixedLenByteArrayValue(n.Mod(n, wrap).FillBytes(make([]byte, size)))
	}
}

func (p *profile) timeStorage() (parquet.Node, storeFunc) {
	unit, count := parquet.Microsecond, time.Time.UnixMicro
	if p.notMicros {
		unit, count = parquet.Nanosecond, time.Time.UnixNano
	}
	switch {
	case p.kinds.Only(value.Time):
		return parquet.TimeAdjusted(unit, false), func(v value.Value) parquet.Value {
			clock, _ := v.TimeOfDay()
			return parquet.Int64Value(int64(clock / unit.Duration()))
		}
	case p.kinds.Only(value.Date):
		return parquet.Date(), func(v value.Value) parquet.Value {
			t, _ := v.Time()
			return parquet.Int32Value(int32(t.Unix() / secondsPerDay))
		}
	}
	return parquet.TimestampAdjusted(unit, p.kinds.Has(value.Instant)), func(v value.Value) parquet.Value {
		t, _ := v.Time()
		return parquet.Int64Value(count(t))
	}
}
