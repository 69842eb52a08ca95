package infer

import (
	"bytes"
	"strings"
	"time"

	"github.com/reconcile/reconcile/reconcile/internal/ascii"
	"github.com/reconcile/reconcile/reconcile/value"
)

// parsedDate is a date, with or without a time of day, as people write one. It is parsed by hand because package
// time would need a layout for each format, and a try of each layout on every cell.
type parsedDate struct {
	year, month, day int
	// order is set if the year comes last and the month is a number, so that the day and the month may be either
	// way round. The fields above then take the day to come first.
	order ambiguity
	// shortYear is set for a year of two digits.
	shortYear bool
	// padded and unpadded are set by a day or month such as 01, and by one such as 1.
	padded, unpadded bool
	parsedClock
	// kind is Date, Timestamp or Instant.
	kind value.Kind
}

const (
	dateSize     = len(time.DateOnly)
	dateTimeSize = len(time.DateTime)
)

// parse reports whether the whole of text has the form of a date. The caller must check that the day exists, and try
// both ways round if order is set.
func (d *parsedDate) parse(text []byte, format DateFormat) bool {
	*d = parsedDate{kind: value.Date}
	if len(text) >= 10 && text[4] == '-' && text[7] == '-' && d.parseISO(text) || d.parsePadded(text) {
		text = text[10:]
	} else if rest, ok := d.parseParts(text, format); ok {
		text = rest
	} else {
		return false
	}
	switch {
	case len(text) == 0:
		return true
	case text[0] == 'T' || text[0] == ' ' && len(text) > 1 && text[1] != ' ':
		text = text[1:]
	case text[0] == ',' || text[0] == ' ':
		text = bytes.TrimLeft(text[1:], " ")
	default:
		return false
	}
	ok := d.parsedClock.parse(text)
	d.kind = value.Timestamp
	if d.hasZone {
		d.kind = value.Instant
	}
	return ok
}

// parseISO reads the digits of YYYY-MM-DD. The caller has checked the length and the dashes.
func (d *parsedDate) parseISO(text []byte) bool {
	hundreds, year := ascii.TwoDigits(text), ascii.TwoDigits(text[2:])
	d.year, d.month, d.day = hundreds*100+year, ascii.TwoDigits(text[5:]), ascii.TwoDigits(text[8:])
	return hundreds|year|d.month|d.day >= 0
}

// parsePadded is a fast path of [parsedDate.parseParts], for dates of ten characters such as 15.01.2024.
func (d *parsedDate) parsePadded(text []byte) bool {
	if len(text) < dateSize || text[2] != text[5] || len(text) > dateSize && text[dateSize] != ' ' {
		return false
	}
	order, day, month := orderOf(text[2]), ascii.TwoDigits(text), ascii.TwoDigits(text[3:])
	hundreds, year := ascii.TwoDigits(text[6:]), ascii.TwoDigits(text[8:])
	if order == 0 || day|month|hundreds|year < 0 {
		return false
	}
	d.order, d.day, d.month, d.year = order, day, month, hundreds*100+year
	d.padded = day < 10 || month < 10
	return true
}

// datePart is a run of digits, or a month's name with its number.
type datePart struct {
	number, digits int
	named          bool
}

// parseParts reads the day, month and year of a date that is not in ISO form, and returns the text after them.
func (d *parsedDate) parseParts(text []byte, format DateFormat) (rest []byte, ok bool) {
	size := ascii.LeadingDigits(text)
	if size > 4 {
		return text[size:], d.parseCompact(text[:size], format)
	}
	letters := leadingLetters(text)
	if findName(weekdays, text[:letters]) > 0 {
		text = bytes.TrimLeft(text[letters:], ", ")
	}
	var parts [3]datePart
	var gaps [2][]byte
	for i := range parts {
		parts[i], text = parseDatePart(text)
		if parts[i].digits == 0 && !parts[i].named {
			return nil, false
		}
		if i < len(gaps) {
			rest = bytes.TrimLeft(text, "-/., ")
			gaps[i], text = text[:len(text)-len(rest)], rest
		}
	}
	return text, d.assignParts(&parts, &gaps, format)
}

// assignParts decides which of three parts is the day, the month and the year. gaps are the separators between them.
func (d *parsedDate) assignParts(parts *[3]datePart, gaps *[2][]byte, format DateFormat) bool {
	day, month, year := parts[0], parts[1], parts[2]
	named, yearFirst := day.named || month.named, day.digits == 4 || format.shortYearFirst() && year.digits <= 2
	switch {
	case !named && (len(gaps[0]) != 1 || !bytes.Equal(gaps[0], gaps[1]) || orderOf(gaps[0][0]) == 0):
		return false
	case day.named:
		day, month = month, day
	case yearFirst:
		day, year = year, day
	case !named:
		d.order = orderOf(gaps[0][0])
	}
	d.set(day, month, year)
	// 1.2.10 and 2024.1.5 are version numbers, unless the user says that dates have dots.
	version := !named && gaps[0][0] == '.' && d.unpadded && (d.shortYear || yearFirst) && format.separator != '.'
	return !version && !day.named && day.digits <= 2 && month.digits <= 2 && (year.digits == 4 || d.shortYear)
}

// parseCompact reads a date that is only digits: YYYYMMDD, unless the format says otherwise.
func (d *parsedDate) parseCompact(digits []byte, format DateFormat) bool {
	if !format.compact() {
		format = DateFormat{first: 'Y', yearDigits: 4}
	}
	if len(digits) != 4+format.yearDigits {
		return false
	}
	day, month, year := digits[:2], digits[2:4], digits[4:]
	switch format.first {
	case 'M':
		day, month = month, day
	case 'Y':
		year, digits = digits[:format.yearDigits], digits[format.yearDigits:]
		month, day = digits[:2], digits[2:]
	}
	d.set(digitsPart(day), digitsPart(month), digitsPart(year))
	return true
}

func (d *parsedDate) set(day, month, year datePart) {
	d.day, d.month, d.year, d.shortYear = day.number, month.number, year.number, year.digits == 2
	d.unpadded = day.digits == 1 || month.digits == 1
	d.padded = day.digits == 2 && day.number < 10 || month.digits == 2 && month.number < 10
	if d.shortYear {
		d.year = 1969 + (d.year+31)%100 // As POSIX has it: 69 is 1969, and 68 is 2068.
	}
}

func parseDatePart(text []byte) (datePart, []byte) {
	size := leadingLetters(text)
	if size > 0 {
		month := findName(months, text[:size])
		return datePart{number: month, named: month > 0}, text[size:]
	}
	size = min(ascii.LeadingDigits(text), 5)
	part, rest := digitsPart(text[:size]), text[size:]
	if leadingLetters(rest) == 2 && findName(ordinals, rest[:2]) > 0 {
		rest = rest[2:]
	}
	return part, rest
}

func digitsPart(digits []byte) datePart {
	part := datePart{digits: len(digits)}
	for _, c := range digits {
		part.number = part.number*10 + int(c-'0')
	}
	return part
}

var (
	months   = strings.Fields("January February March April May June July August September October November December")
	weekdays = strings.Fields("Monday Tuesday Wednesday Thursday Friday Saturday Sunday")
	ordinals = strings.Fields("st nd rd th")
)

// findName returns the position, counted from 1, of the name that word equals or abbreviates to three letters or
// more, in any letter case. It returns 0 if there is none.
func findName(names []string, word []byte) int {
	for i, name := range names {
		if len(word) >= min(3, len(name)) && len(word) <= len(name) && bytes.EqualFold(word, []byte(name[:len(word)])) {
			return i + 1
		}
	}
	return 0
}

func leadingLetters(b []byte) int {
	i := 0
	for i < len(b) && b[i]|0x20-'a' < 26 {
		i++
	}
	return i
}

func (d *parsedDate) exists() bool { return value.DayExists(d.year, d.month, d.day) }

// existsSwapped reports whether the day and the month may be the other way round, and then give a real date.
func (d *parsedDate) existsSwapped() bool {
	return d.order != 0 && value.DayExists(d.year, d.day, d.month)
}

// toUTC converts the time to UTC. It reports false if the year is then outside 1 to 9999.
func (d *parsedDate) toUTC() bool {
	if d.offset != 0 {
		t := time.Date(d.year, time.Month(d.month), d.day, d.hour, d.minute-d.offset, 0, 0, time.UTC)
		d.year, d.month, d.day, d.hour, d.minute, d.offset = t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), 0
	}
	return d.year > 0 && d.year <= 9999
}

// appendTo appends the date in the canonical text form of its kind.
func (d *parsedDate) appendTo(dst []byte) []byte {
	dst = ascii.AppendDate(dst, d.year, d.month, d.day)
	if d.kind == value.Date {
		return dst
	}
	return d.parsedClock.appendTo(append(dst, ' '))
}
