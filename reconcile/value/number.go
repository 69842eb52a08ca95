package value

import (
	"bytes"
	"encoding/binary"
	"math"
	"strconv"

	"github.com/reconcile/reconcile/reconcile/internal/ascii"
)

// The first byte of a number's key holds its sign and, if small, its exponent.
// A negative number's key mirrors that of its magnitude around tagZero.
const (
	smallExponents = 40
	tagNegInfinity = 0x01
	tagZero        = tagNegInfinity + smallExponents + 4
	tagTiny        = tagZero + 1
	tagHuge        = tagTiny + smallExponents + 2
	tagInfinity    = tagHuge + 1
	tagNaN         = tagInfinity + 1
)

// decimal is the number 0.digits × 10^exponent, where digits is whole followed
// by fraction and has no zero at either end. Zero has no digits.
type decimal struct {
	negative        bool
	whole, fraction []byte
	exponent        int
}

func (n *decimal) digits() int { return len(n.whole) + len(n.fraction) }

func (n *decimal) digit(i int) byte {
	if i < len(n.whole) {
		return n.whole[i] - '0'
	}
	i -= len(n.whole)
	if i < len(n.fraction) {
		return n.fraction[i] - '0'
	}
	return 0
}

// parse reads a finite number without allocating, whatever its length.
func (n *decimal) parse(b []byte) bool {
	*n = decimal{}
	n.negative = len(b) > 0 && b[0] == '-'
	if n.negative {
		b = b[1:]
	}
	i := ascii.LeadingDigits(b)
	n.whole, b = b[:i], b[i:]
	if len(b) > 0 && b[0] == '.' {
		i = ascii.LeadingDigits(b[1:])
		n.fraction, b = b[1:1+i], b[1+i:]
	}
	if n.digits() == 0 {
		return false
	}
	if len(b) > 0 {
		if b[0]|0x20 != 'e' {
			return false
		}
		exponent, err := strconv.ParseInt(string(b[1:]), 10, 30)
		if err != nil {
			return false
		}
		n.exponent = int(exponent)
	}
	n.whole = bytes.TrimLeft(n.whole, "0")
	n.exponent += len(n.whole)
	if len(n.whole) == 0 {
		significant := bytes.TrimLeft(n.fraction, "0")
		n.exponent -= len(n.fraction) - len(significant)
		n.fraction = significant
	}
	n.fraction = bytes.TrimRight(n.fraction, "0")
	if len(n.fraction) == 0 {
		n.whole = bytes.TrimRight(n.whole, "0")
	}
	return true
}

// appendKey appends the exponent, and then one byte for each pair of digits. The low bit is set in all but the last,
// so that no key is a prefix of another.
func (n *decimal) appendKey(dst []byte) []byte {
	count := n.digits()
	if count == 0 {
		return append(dst, tagZero)
	}
	start := len(dst)
	switch {
	case n.exponent < 0:
		dst = binary.BigEndian.AppendUint32(append(dst, tagTiny), uint32(n.exponent))
	case n.exponent > smallExponents:
		dst = binary.BigEndian.AppendUint32(append(dst, tagHuge), uint32(n.exponent))
	default:
		dst = append(dst, byte(tagTiny+1+n.exponent))
	}
	for i := 0; i < count; i += 2 {
		dst = append(dst, (n.digit(i)*10+n.digit(i+1))<<1|1)
	}
	dst[len(dst)-1]--
	if n.negative {
		dst[start] = 2*tagZero - dst[start]
		for i := start + 1; i < len(dst); i++ {
			dst[i] = ^dst[i]
		}
	}
	return dst
}

// appendIntegerKey is a fast path of [decimal.appendKey] for the commonest keys: a few digits, of which the first is
// not 0. It reports false for any other text.
func appendIntegerKey(dst, digits []byte) ([]byte, bool) {
	if len(digits) == 0 || len(digits) > smallExponents || digits[0] == '0' {
		return dst, false
	}
	key := dst
	key = append(key, byte(tagTiny+1+len(digits)))
	for at := 0; at < len(digits); at += 8 {
		// Where fewer than eight digits are left, the pattern ends in zero bytes as the word does.
		pattern := uint64('0'*ascii.EachByte) >> (8 * uint(max(at+8-len(digits), 0)))
		pairs := ascii.DigitPairs(ascii.Word(digits[at:]), pattern, 0)
		if pairs == ascii.NoMatch {
			return dst, false
		}
		pairs &= 0x00FF00FF00FF00FF
		pairs = (pairs | pairs>>8) & 0x0000FFFF0000FFFF
		key = binary.LittleEndian.AppendUint32(key, uint32(pairs|pairs>>16)<<1|0x01010101)
	}
	for key[len(key)-1] == 1 { // Drops the trailing pairs of zeros.
		key = key[:len(key)-1]
	}
	key[len(key)-1]--
	return key, true
}

// nonFiniteTag returns the key of NaN or an infinity, and 0 for any other text.
func nonFiniteTag(text []byte) byte {
	switch string(text) {
	case "NaN":
		return tagNaN
	case "Infinity":
		return tagInfinity
	case "-Infinity":
		return tagNegInfinity
	}
	return 0
}

func (d Domain) appendNumberKey(dst []byte, v Value) ([]byte, bool) {
	var n decimal
	if !n.parse(v.Bytes) {
		tag := nonFiniteTag(v.Bytes)
		return append(dst, tag), tag != 0
	}
	shortest := d.shortestFloat(v, &n)
	if shortest != nil {
		var short decimal
		short.parse(shortest)
		return short.appendKey(dst), true
	}
	return n.appendKey(dst), true
}

// shortestFloat returns the shortest text of the float that v stands for, or nil if v stands for the decimal n
// itself. A float equals the decimal that is its shortest text, and any longer decimal that is the float printed in
// full.
func (d Domain) shortestFloat(v Value, n *decimal) []byte {
	if v.Kind == Number && d.Kind != Float && d.Kind != Float32 {
		return nil
	}
	// A float holds this many digits exactly, so a text with no more is already the shortest.
	exactDigits := 15
	if v.Kind == Float32 || d.Kind == Float32 {
		exactDigits = 6
	}
	if n.digits() <= exactDigits {
		return nil
	}
	width := v.Kind.FloatBits()
	f, err := strconv.ParseFloat(string(v.Bytes), width)
	if err != nil || v.Kind == Number && !printsAs(f, n, -1) && (n.digits() < 17 || !printsAs(f, n, n.digits()-1)) {
		return nil
	}
	if d.Kind == Float32 && float64(float32(f)) == f {
		width = 32
	}
	return strconv.AppendFloat(make([]byte, 0, 32), f, 'e', -1, width)
}

// printsAs reports whether f, printed with so many decimals after its first digit, is n.
func printsAs(f float64, n *decimal, decimals int) bool {
	var printed decimal
	printed.parse(strconv.AppendFloat(nil, f, 'e', decimals, 64))
	return bytes.Equal(printed.appendKey(nil), n.appendKey(nil))
}

// IsNumber reports whether text is a number as people write one. A leading zero
// or plus sign makes it a code instead, such as 007 or +1555.
func IsNumber(text []byte) bool {
	var n decimal
	unsigned := bytes.TrimPrefix(text, []byte("-"))
	return n.parse(text) && (unsigned[0] != '0' || ascii.LeadingDigits(unsigned) == 1)
}

// SignificantDigits returns how many digits a finite number has from its first to its last that is not 0.
func SignificantDigits(text []byte) int {
	var n decimal
	if !n.parse(text) {
		return 0
	}
	return n.digits()
}

// appendShortestFloat32 appends the shortest text of a Float32, which some engines print with a double's digits.
func appendShortestFloat32(dst, text []byte) ([]byte, bool) {
	f, err := strconv.ParseFloat(string(text), Float32.FloatBits())
	if err != nil {
		return dst, false
	}
	return AppendFloat(dst, f, Float32.FloatBits()), true
}

// AppendFloat appends the shortest text that parses back to f in a float of 32 or 64 bits.
func AppendFloat(dst []byte, f float64, bits int) []byte {
	size := math.Abs(f)
	switch {
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case size != 0 && (size < 1e-6 || size >= 1e21):
		return strconv.AppendFloat(dst, f, 'e', -1, bits)
	}
	return strconv.AppendFloat(dst, f, 'f', -1, bits)
}

var zero, one = Of(Number, "0"), Of(Number, "1")

func boolNumber(v Value) Value {
	if string(v.Bytes) == True {
		return one
	}
	return zero
}
