package infer

import (
	"bytes"
	"math/big"
	"time"

	"github.com/reconcile/reconcile/reconcile/internal/ascii"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Unit is what a column's numbers count, where they do not stand for themselves. Only the user can tell.
type Unit uint8

// The units.
const (
	NoUnit Unit = iota
	// Percent reads 12.5% as 0.125, and PercentPoints as 12.5. A number without the sign stays as it is.
	Percent
	PercentPoints
	// ExcelDays counts days as a workbook does, from the end of 1899.
	ExcelDays
	EpochSeconds
	EpochMilliseconds
)

func (u Unit) isPercent() bool { return u == Percent || u == PercentPoints }

func cutPercent(text []byte) ([]byte, bool) {
	number, found := bytes.CutSuffix(text, []byte("%"))
	number = bytes.TrimSpace(number)
	return number, found && len(number) > 0 && number[len(number)-1] != '%'
}

// parseInUnit returns the value that a cell stands for in the parser's unit. It reports false for any other cell.
func (p *Parser) parseInUnit(v value.Value) (value.Value, bool) {
	text, isPercent := cutPercent(bytes.TrimSpace(v.Bytes))
	if isPercent != p.unit.isPercent() || len(text) == 0 || !v.Kind.Textual() && !v.Kind.Numeric() {
		return v, false
	}
	kind, number := p.appendParsedNumber(nil, text)
	if kind != value.Number || bytes.ContainsAny(number, "eEn") && v.Kind.Textual() {
		return v, false
	}
	count, ok := new(big.Rat).SetString(string(number))
	switch {
	case !ok:
		return v, false
	case p.unit == PercentPoints:
		return value.Value{Kind: value.Number, Bytes: number}, true
	case p.unit == Percent:
		_, decimals, _ := bytes.Cut(number, []byte("."))
		return value.Of(value.Number, count.Quo(count, big.NewRat(100, 1)).FloatString(len(decimals)+2)), true
	}
	return p.unit.timeAt(count)
}

// timeAt returns the time that a count stands for, if it is in the years 1 to 9999.
func (u Unit) timeAt(count *big.Rat) (value.Value, bool) {
	const (
		excelUnixEpoch = 25569
		// Excel takes 1900 for a leap year, so its days are right only from March on.
		excelFirstDay = 61
		secondsPerDay = 24 * 60 * 60
	)
	kind, decimals := value.Instant, value.NanosecondScale
	switch u {
	case ExcelDays:
		if count.Cmp(big.NewRat(excelFirstDay, 1)) < 0 {
			return value.Value{}, false
		}
		kind, decimals = value.Timestamp, excelDecimals(count)
		if count.IsInt() {
			kind = value.Date
		}
		count.Sub(count, big.NewRat(excelUnixEpoch, 1)).Mul(count, big.NewRat(secondsPerDay, 1))
	case EpochMilliseconds:
		count.Quo(count, big.NewRat(1000, 1))
	default:
	}
	rounded, _ := count.SetString(count.FloatString(decimals))
	nanoseconds := rounded.Mul(rounded, big.NewRat(int64(time.Second), 1)).Num()
	seconds, rest := new(big.Int).DivMod(nanoseconds, big.NewInt(int64(time.Second)), new(big.Int))
	at := time.Unix(seconds.Int64(), rest.Int64()).UTC()
	if seconds.BitLen() > 40 || at.Year() < 1 || at.Year() > 9999 {
		return value.Value{}, false
	}
	return value.Value{Kind: kind, Bytes: value.AppendTime(nil, at, kind)}, true
}

// excelDecimals returns the decimals of a second that a count of days can be trusted for. Excel keeps milliseconds,
// but saves a CSV file with fewer digits than they need.
func excelDecimals(days *big.Rat) int {
	const millisecondDigits = 9
	if digits, _ := days.FloatPrec(); digits < millisecondDigits {
		return 0
	}
	return 3
}

// addCount adds a number that stands among dates. Its length tells what it could count, for times since 1973.
func (s *ColumnStats) addCount(number []byte) {
	const dayDigits, secondDigits = 7, 11
	switch digits := ascii.LeadingDigits(bytes.TrimPrefix(number, []byte("-"))); {
	case digits <= dayDigits:
		s.seen |= dayCount
	case digits <= secondDigits:
		s.seen |= secondCount
	default:
		s.seen |= millisecondCount
	}
}

// UnreadUnits names the types that might let a column's cells be read, where some look like numbers in a unit.
func (s *ColumnStats) UnreadUnits() (types []string) {
	if !s.kindKnown || s.hints.Unit != NoUnit {
		return nil
	}
	for _, unit := range []struct {
		sign feature
		name string
	}{
		{percentSign, "percent"}, {percentSign, "percent_points"},
		{dayCount, "excel_date"}, {secondCount, "epoch_seconds"}, {millisecondCount, "epoch_ms"},
	} {
		if s.seen&unit.sign != 0 {
			types = append(types, unit.name)
		}
	}
	return types
}
