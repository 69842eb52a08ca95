package grid

import (
	"bytes"
	"math"
	"regexp"
	"strconv"

	"github.com/reconcile/reconcile/reconcile/value"
)

// sumFormula matches a sum that a workbook has no result for.
var sumFormula = regexp.MustCompile(`(?i)^=(SUM|SUBTOTAL)\(`)

// columnSums has the sum of each column, as it reads with each decimal mark.
type columnSums [][len(decimalMarks)]float64

func (s columnSums) add(fields []value.Value) {
	for i, field := range fields {
		for k, mark := range decimalMarks {
			amount, _ := parseAmount(field.Bytes, mark)
			s[i][k] += amount
		}
	}
}

// totalIn returns the first column in which a row has the sum, or -1.
func (s columnSums) totalIn(fields []value.Value) int {
	for i, field := range fields {
		for k, mark := range decimalMarks {
			amount, unit := parseAmount(field.Bytes, mark)
			// A total may be rounded, or be of amounts that were.
			isSum := amount != 0 && math.Abs(s[i][k]-amount) <= min(unit, 0.01)*1.5+math.Abs(amount)*1e-9
			if isSum || sumFormula.Match(field.Bytes) {
				return i
			}
		}
	}
	return -1
}

var decimalMarks = [2]byte{'.', ','}

// parseAmount reads the digits of a number, whatever its currency and its thousands separator, and also returns the
// value of its last place. It returns 0 for text that has ASCII letters.
func parseAmount(text []byte, mark byte) (amount, unit float64) {
	var buffer [32]byte
	digits, unit := buffer[:0], 1.0
	for _, c := range text {
		switch {
		case c == mark:
			digits = append(digits, '.')
		case '0' <= c && c <= '9':
			digits = append(digits, c)
			if bytes.IndexByte(digits, '.') >= 0 {
				unit /= 10
			}
		case 'a' <= c|0x20 && c|0x20 <= 'z':
			return 0, 0
		}
	}
	amount, _ = strconv.ParseFloat(string(digits), 64) // What is no number counts as 0.
	if bytes.ContainsAny(text, "-(−") {
		amount = -amount
	}
	return amount, unit
}
