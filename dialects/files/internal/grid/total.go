package grid

import (
	"bytes"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"sync"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/reconcile/value"
)

var totalLabel = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\W*((\pL+ )?(totals?|totale|totaal|totalt|sum|summe|suma|summa|somme|gesamt\pL*|` +
		`razem|всего|итого)(\PL|$)|合计|合計|总计|합계)`)
})

// CheckTotal fails if the last row of a grid sums the others, unless the user has said how long the footer is.
// scan passes every row below the header to visit. It is called only if the last row is labelled as a total, or lacks
// the kind of first cell that the sample's rows have.
func (h *Header) CheckTotal(
	source *codec.Source, sample Sample, last Row, scan func(visit func([]value.Value) error) error,
) error {
	others := slices.DeleteFunc(slices.Clone(h.body(sample)), func(row Row) bool { return row.Line >= last.Line })
	if source.SkipFooter != nil || len(others) == 0 || !last.mayBeTotal(others) {
		return nil
	}
	sums := make([][2]float64, len(last.Cells))
	err := scan(func(fields []value.Value) error {
		for i, field := range fields[:min(len(fields), len(sums))] {
			for k, mark := range decimalMarks {
				amount, _ := parseAmount(field.Bytes, mark)
				sums[i][k] += amount
			}
		}
		return nil
	})
	for i := 0; i < len(sums) && err == nil; i++ {
		for k, mark := range decimalMarks {
			// The sum has the last row in it too. A total may be rounded, or be of amounts that were.
			total, unit := parseAmount([]byte(last.Cells[i]), mark)
			if total != 0 && math.Abs(sums[i][k]-2*total) <= min(unit, 0.01)*1.5+math.Abs(total)*1e-9 {
				return fmt.Errorf("the last row is a total, as column %d sums those above it: "+
					"leave it out with %s, or read it as data with %s",
					i+1, source.Option("skip-footer", "1"), source.Option("skip-footer", "0"))
			}
		}
	}
	return err
}

func (r Row) mayBeTotal(others Sample) bool {
	if slices.ContainsFunc(r.Cells, totalLabel().MatchString) {
		return true
	}
	firsts := others.column(0)
	if len(others) < 2 || len(r.Cells) == 0 || slices.Contains(firsts, "") {
		return false
	}
	lacksDigit := func(cell string) bool { return !hasDigit(cell) }
	return r.Cells[0] == "" || lacksDigit(r.Cells[0]) && !slices.ContainsFunc(firsts, lacksDigit)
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
			if digits = append(digits, c); bytes.IndexByte(digits, '.') >= 0 {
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
