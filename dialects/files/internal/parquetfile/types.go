package parquetfile

import (
	"encoding/binary"
	"errors"
	"math"
	"math/big"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/format"
	"github.com/x448/float16"

	"github.com/reconcile/reconcile/reconcile/value"
)

// maxPrecision is the most digits that a decimal can have for readers based on Apache Arrow.
const maxPrecision = 76

const secondsPerDay = 24 * 60 * 60

func logicalType(t parquet.Type) format.LogicalTypeValue {
	logical := t.LogicalType()
	if logical != nil {
		return logical.Value
	}
	return nil
}

// typeOfLeaf returns the type of a leaf column. A logical type that is not known here is read as its physical type.
func typeOfLeaf(column *parquet.Column) (value.Type, error) {
	var (
		physical parquet.Kind
		logical  format.LogicalTypeValue
	)
	err := callLibrary(func() error {
		physical, logical = column.Type().Kind(), logicalType(column.Type())
		return nil
	})
	if err != nil {
		return value.Type{}, err
	}
	switch logical := logical.(type) {
	case *format.StringType, *format.EnumType:
		return value.Type{Kind: value.Text}, nil
	case *format.NullType:
		return value.Type{Kind: value.Untyped}, nil
	case *format.JsonType:
		return value.Type{Kind: value.JSON}, nil
	case *format.UUIDType:
		return value.Type{Kind: value.UUID}, nil
	case *format.Float16Type:
		return value.Type{Kind: value.Float32}, nil
	case *format.IntType:
		return value.Type{Kind: value.Number, IntegerBits: int(logical.BitWidth), Unsigned: !logical.IsSigned}, nil
	case *format.DecimalType:
		return value.Type{Kind: value.Number, Precision: int(logical.Precision), Scale: int(logical.Scale)}, nil
	case *format.DateType:
		return value.Type{Kind: value.Date}, nil
	case *format.TimeType:
		return timeType(value.Time, logical.Unit)
	case *format.TimestampType:
		if logical.IsAdjustedToUTC {
			return timeType(value.Instant, logical.Unit)
		}
		return timeType(value.Timestamp, logical.Unit)
	}
	if physical < 0 || int(physical) >= len(physicalTypes) {
		return value.Type{}, errSchema
	}
	return physicalTypes[physical], nil
}

func timeType(kind value.Kind, unit format.TimeUnit) (value.Type, error) {
	if unit.Value == nil {
		return value.Type{}, errSchema
	}
	perSecond := int(time.Second / unit.Value.Duration())
	return value.Type{Kind: kind, Scale: len(strconv.Itoa(perSecond)) - 1}, nil
}

var physicalTypes = [...]value.Type{
	parquet.Boolean:           {Kind: value.Bool},
	parquet.Int32:             {Kind: value.Number, IntegerBits: 32},
	parquet.Int64:             {Kind: value.Number, IntegerBits: 64},
	parquet.Int96:             {Kind: value.Timestamp, Scale: 9},
	parquet.Float:             {Kind: value.Float32},
	parquet.Double:            {Kind: value.Float},
	parquet.ByteArray:         {Kind: value.Binary},
	parquet.FixedLenByteArray: {Kind: value.Binary},
}

// formatter returns the canonical text of the value at a position in a page. The text is valid until the next call.
type formatter func(i int) []byte

func newFormatter(t value.Type, data encoding.Values) (formatter, error) {
	buf := make([]byte, 0, 128)
	if t.Scale < 0 || t.Scale > 1000 {
		return nil, errors.New("a decimal's scale is out of range")
	}
	switch data.Kind() {
	case encoding.Boolean:
		bits := data.Boolean()
		return func(i int) []byte { return strconv.AppendBool(buf, bits[i/8]>>(i%8)&1 != 0) }, nil
	case encoding.Int32:
		if t.Unsigned {
			return integerFormatter(t, data.Uint32(), buf), nil
		}
		return integerFormatter(t, data.Int32(), buf), nil
	case encoding.Int64:
		return integerFormatter(t, data.Int64(), buf), nil
	case encoding.Int96:
		times := data.Int96()
		return func(i int) []byte { return value.AppendTimeWithEra(buf, int96Time(times[i]), t.Kind) }, nil
	case encoding.Float:
		floats := data.Float()
		return func(i int) []byte { return value.AppendFloat(buf, float64(floats[i]), 32) }, nil
	case encoding.Double:
		floats := data.Double()
		return func(i int) []byte { return value.AppendFloat(buf, floats[i], 64) }, nil
	case encoding.ByteArray:
		all, ends := data.ByteArray()
		if t.Kind == value.Text && len(ends) > 0 && !utf8.Valid(all[ends[0]:ends[len(ends)-1]]) {
			return nil, errors.New("its text is not UTF-8")
		}
		return bytesFormatter(t, func(i int) []byte { return all[ends[i]:ends[i+1]] }, buf), nil
	default:
		all, size := data.FixedLenByteArray()
		return bytesFormatter(t, func(i int) []byte { return all[i*size : (i+1)*size : len(all)] }, buf), nil
	}
}

func integerFormatter[T int32 | uint32 | int64](t value.Type, stored []T, buf []byte) formatter {
	perSecond := int64(math.Pow10(min(t.Scale, 9)))
	unit := int64(time.Second) / perSecond
	switch {
	case t.Kind == value.Date:
		return func(i int) []byte {
			return value.AppendTimeWithEra(buf, time.Unix(int64(stored[i])*secondsPerDay, 0), t.Kind)
		}
	case t.Kind == value.Time:
		return func(i int) []byte { return value.AppendClock(buf, time.Duration(int64(stored[i])*unit)) }
	case t.Kind.Dated():
		return func(i int) []byte {
			n := int64(stored[i])
			return value.AppendTimeWithEra(buf, time.Unix(n/perSecond, n%perSecond*unit), t.Kind)
		}
	case t.Unsigned:
		return func(i int) []byte { return strconv.AppendUint(buf, uint64(stored[i]), 10) }
	}
	return func(i int) []byte { return insertPoint(strconv.AppendInt(buf, int64(stored[i]), 10), t.Scale) }
}

func bytesFormatter(t value.Type, stored formatter, buf []byte) formatter {
	switch t.Kind {
	case value.UUID:
		return func(i int) []byte { return append(buf, uuid.UUID(stored(i)).String()...) }
	case value.Float32:
		return func(i int) []byte {
			half := float16.Frombits(binary.LittleEndian.Uint16(stored(i)))
			return value.AppendFloat(buf, float64(half.Float32()), 32)
		}
	case value.Number:
		return func(i int) []byte { return insertPoint(appendTwosComplement(buf, stored(i)), t.Scale) }
	default:
		return stored
	}
}

// appendTwosComplement appends a big-endian integer of any width in decimal.
func appendTwosComplement(dst, stored []byte) []byte {
	var sign byte
	if len(stored) > 0 && stored[0] >= 0x80 {
		sign = 0xFF
	}
	for len(stored) > 8 && stored[0] == sign && (stored[1]^sign) < 0x80 {
		stored = stored[1:]
	}
	if len(stored) <= 8 {
		word := [8]byte{sign, sign, sign, sign, sign, sign, sign, sign}
		copy(word[8-len(stored):], stored)
		return strconv.AppendInt(dst, int64(binary.BigEndian.Uint64(word[:])), 10)
	}
	n := new(big.Int).SetBytes(stored)
	if sign != 0 {
		n.Sub(n, new(big.Int).Lsh(big.NewInt(1), uint(8*len(stored))))
	}
	return n.Append(dst, 10)
}

// insertPoint divides the text of an integer by 10^scale.
func insertPoint(digits []byte, scale int) []byte {
	if scale == 0 {
		return digits
	}
	first := 0
	if digits[0] == '-' {
		first = 1
	}
	for len(digits)-first <= scale {
		digits = slices.Insert(digits, first, '0')
	}
	point := len(digits) - scale
	digits = append(digits, 0)
	copy(digits[point+1:], digits[point:])
	digits[point] = '.'
	return digits
}

// int96Time converts a Julian day and the nanoseconds within it. Spark counts the day from 64 bits of microseconds,
// which overflow for a time in the far future. The same arithmetic here overflows back.
func int96Time(stored deprecated.Int96) time.Time {
	const unixEpochJulianDay = 2440588
	days, nanoseconds := int64(int32(stored[2]))-unixEpochJulianDay, stored.Int64()
	if days >= -unixEpochJulianDay {
		return time.Unix(days*secondsPerDay, nanoseconds)
	}
	return time.UnixMicro(days*secondsPerDay*1e6 + nanoseconds/1e3).Add(time.Duration(nanoseconds % 1e3))
}
