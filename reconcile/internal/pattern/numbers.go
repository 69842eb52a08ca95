package pattern

import (
	"math"
	"strconv"

	"github.com/reconcile/reconcile/reconcile/internal/ascii"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/value"
)

// decimal is the number digits / 10^scale. Unless scale is 0, digits does not end in 0.
type decimal struct {
	digits int64
	scale  int
	// inexact is set if the number has further decimals. The last digit then stands for them all, and is not 0.
	inexact bool
}

var powersOfTen = func() (powers [value.Int64Digits + 1]int64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 10 * powers[i-1]
	}
	return powers
}()

// parseDecimal reports false for text that is no finite number, or whose whole part is too long.
func parseDecimal(text []byte) (d decimal, ok bool) {
	negative := len(text) > 0 && text[0] == '-'
	if negative {
		text = text[1:]
	}
	const full = 1e17
	i := 0
	for ; i < len(text) && ascii.IsDigit(text[i]) && d.digits < full; i++ {
		d.digits = 10*d.digits + int64(text[i]-'0')
	}
	if i < len(text) && text[i] == '.' {
		for i++; i < len(text) && ascii.IsDigit(text[i]); i++ {
			if d.digits < full {
				d.digits, d.scale = 10*d.digits+int64(text[i]-'0'), d.scale+1
			} else if text[i] != '0' {
				d.inexact = true
			}
		}
	}
	if d.inexact {
		d.digits |= 1
	}
	if i == 0 || i < len(text) && !d.applyExponent(text[i:]) {
		return d, false
	}
	if negative {
		d.digits = -d.digits
	}
	return d.reduced(), true
}

// applyExponent takes text such as e-7. It reports false for any other, and for a result that is a long whole number.
func (d *decimal) applyExponent(text []byte) bool {
	exponent, err := strconv.ParseInt(string(text[1:]), 10, 16)
	d.scale -= int(exponent)
	return text[0]|0x20 == 'e' && err == nil && d.scale >= 0
}

func (d decimal) reduced() decimal {
	for d.scale > 0 && d.digits%10 == 0 {
		d.digits, d.scale = d.digits/10, d.scale-1
	}
	return d
}

// addNumbers reports false unless both cells are numbers.
func (c *columnCounts) addNumbers(cells *[2]value.Value) bool {
	var numbers [2]decimal
	for n := range cells {
		text := cells[n].Bytes
		if cells[n].Kind == value.Float32 {
			text = value.AppendText(nil, cells[n])
		}
		var ok bool
		if numbers[n], ok = parseDecimal(text); !ok {
			return false
		}
	}
	c.addLostDecimals(&numbers)
	a, b := numbers[mapping.Source], numbers[mapping.Target]
	if a.digits == 0 || b.digits == 0 {
		return true
	}
	ratio := float64(b.digits) / float64(a.digits) * math.Pow10(a.scale-b.scale)
	if math.Abs(ratio-1) < 1e-6 {
		c.addNarrowed(cells)
		return true
	}
	// The last bits are dropped, since they hold the error of a float's arithmetic. Some 12 digits remain.
	const dropped = 12
	c.factors.add((math.Float64bits(ratio) + 1<<(dropped-1)) >> dropped << dropped)
	return true
}

// addLostDecimals counts the side with fewer decimals, for each number of decimals to which the other side's value
// can be rounded or cut to give it.
func (c *columnCounts) addLostDecimals(numbers *[2]decimal) {
	n := mapping.Target
	if numbers[mapping.Source].scale < numbers[mapping.Target].scale {
		n = mapping.Source
	}
	coarse, fine := numbers[n], numbers[1-n]
	lost := fine.scale - coarse.scale
	if lost == 0 || lost > value.Int64Digits || coarse.inexact ||
		abs(coarse.digits) > powersOfTen[value.Int64Digits-lost] {
		return
	}
	widened := coarse.digits * powersOfTen[lost]
	gap, towardsZero := abs(fine.digits-widened), abs(widened) <= abs(fine.digits)
	last := min(fine.scale, maxDecimals)
	if fine.inexact {
		last-- // The last digit is not the number's own.
	}
	for decimals := coarse.scale; decimals < last; decimals++ {
		unit := powersOfTen[fine.scale-decimals]
		if gap >= unit {
			return
		}
		if 2*gap <= unit {
			c.sides[n].rounded[decimals]++
		}
		if towardsZero {
			c.sides[n].cut[decimals]++
		}
	}
}

// addNarrowed counts a float that is the nearest one to the other side's more precise number.
func (c *columnCounts) addNarrowed(cells *[2]value.Value) {
	for n, v := range cells {
		switch other := cells[1-n]; {
		case v.Kind == value.Float32 && other.Kind != value.Float32 && float32(other.Float()) == float32(v.Float()):
			c.sides[n].traits[asFloat32]++
		case v.Kind == value.Float && other.Kind == value.Number && other.Float() == v.Float():
			c.sides[n].traits[asFloat64]++
		}
	}
}

func abs(n int64) int64 { return max(n, -n) }
