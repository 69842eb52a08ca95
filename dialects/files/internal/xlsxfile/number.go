package xlsxfile

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/xuri/nfp"

	"github.com/reconcile/reconcile/reconcile/value"
)

// numberStyle is what a cell's format says that its number stands for.
type numberStyle uint8

const (
	plainStyle numberStyle = iota
	dateStyle
	dateTimeStyle
	clockStyle
	durationStyle
)

const (
	day           = 24 * time.Hour
	secondsPerDay = 24 * 60 * 60
	// Excel stores a date as a serial: a count of days from 1899-12-30. It wrongly takes 1900 for a leap year,
	// so serial 60 is a day that never was, and those before it are off by one.
	unixEpochSerial = 25569
	falseLeapDay    = 60
	serialOf1904    = 1462
	serialOf10000   = 2958466
)

func styleOfFormat(code string) numberStyle {
	const maxFormat = 255 // Excel's own limit.
	var fields string
	parser := nfp.NumberFormatParser()
	for _, section := range parser.Parse(code[:min(len(code), maxFormat)]) {
		if showsDigits(section.Items) {
			break
		}
		for _, token := range section.Items {
			switch token.TType {
			case nfp.TokenTypeElapsedDateTimes:
				return durationStyle
			case nfp.TokenTypeDateTimes:
				fields += strings.ToLower(token.TValue)
			}
		}
	}
	dated, timed := strings.ContainsAny(fields, "dy"), strings.ContainsAny(fields, "hs")
	switch {
	case dated && timed:
		return dateTimeStyle
	case timed:
		return clockStyle
	case dated, strings.Contains(fields, "m"):
		return dateStyle
	}
	return plainStyle
}

// showsDigits reports whether a format has a place for the digits of a number, other than the decimals of a second.
// Its letters are then a unit, as in 0.00 USD.
func showsDigits(tokens []nfp.Token) bool {
	for i, token := range tokens {
		ofSecond := i > 1 && (tokens[i-1].TValue == "." || tokens[i-1].TValue == ",") &&
			strings.ContainsAny(tokens[i-2].TValue, "sS")
		switch token.TType {
		case nfp.TokenTypeZeroPlaceHolder, nfp.TokenTypeHashPlaceHolder, nfp.TokenTypeDigitalPlaceHolder:
			if !ofSecond {
				return true
			}
		}
	}
	return false
}

// builtInStyle returns the style of one of the formats that ECMA-376 numbers.
func builtInStyle(id string) numberStyle {
	n, _ := strconv.Atoi(id)
	switch {
	case n == 22:
		return dateTimeStyle
	case n == 46:
		return durationStyle
	case 18 <= n && n <= 21, 32 <= n && n <= 35, n == 45, n == 47:
		return clockStyle
	case 14 <= n && n <= 17, 27 <= n && n <= 36, 50 <= n && n <= 58:
		return dateStyle
	}
	return plainStyle
}

// appendNumber appends the value of a cell that stores a number.
func (b *workbook) appendNumber(dst, stored []byte, style numberStyle) (value.Kind, []byte, error) {
	if style == plainStyle && value.IsNumber(stored) && len(stored) <= 15 && !bytes.ContainsAny(stored, "eE") {
		return value.Number, append(dst, stored...), nil
	}
	f, err := strconv.ParseFloat(string(stored), 64)
	if err != nil {
		return value.Null, dst, errCell
	}
	kind, dated := b.appendSerial(dst, f, style)
	if kind != value.Null {
		return kind, dated, nil
	}
	// Excel prints its floats in full, so that 41.4 is stored as 41.399999999999999.
	shortest := value.AppendFloat(dst, f, 64)
	if !value.IsNumber(stored) || bytes.ContainsAny(stored, ".eE") && sameFloat(stored, shortest[len(dst):]) {
		return value.Number, shortest, nil
	}
	return value.Number, append(dst, stored...), nil
}

// sameFloat reports whether stored is the float whose shortest text is given, printed with any number of digits.
func sameFloat(stored, shortest []byte) bool {
	var scratch []byte
	number, float := value.Value{Kind: value.Number, Bytes: stored}, value.Value{Kind: value.Float, Bytes: shortest}
	return value.Domain{Kind: value.Float}.Equal(number, float, &scratch)
}

// appendSerial appends a count of days as a date or a time. Its kind is Null if the count is neither.
func (b *workbook) appendSerial(dst []byte, serial float64, style numberStyle) (value.Kind, []byte) {
	if style == plainStyle || !(serial >= 0 && serial < serialOf10000) {
		return value.Null, dst
	}
	days, fraction := math.Modf(serial)
	clock := time.Duration(fraction * float64(day))
	// Sheets keep milliseconds. A small remainder is only the float's rounding error.
	rounded := clock.Round(time.Millisecond)
	if (clock - rounded).Abs() <= 10*time.Microsecond+time.Duration(serial)*10 {
		clock = rounded
	}
	clock = clock.Round(time.Microsecond)
	switch {
	case style == durationStyle && days < 1e5, days == 0 && (style == clockStyle || !b.from1904):
		return value.Time, value.AppendClock(dst, time.Duration(days)*day+clock)
	case b.from1904:
		days += serialOf1904
	case days < falseLeapDay:
		days++
	case days == falseLeapDay:
		return value.Null, dst
	}
	kind := value.Timestamp
	if style == dateStyle && clock == 0 {
		kind = value.Date
	}
	at := time.Unix((int64(days)-unixEpochSerial)*secondsPerDay, int64(clock))
	return kind, value.AppendTimeWithEra(dst, at, kind)
}
