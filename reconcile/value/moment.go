package value

import (
	"bytes"
	"encoding/binary"
	"strings"
	"time"
)

// moment is a date, with or without a time of day, as people write one. Package
// time would need a layout for each spelling, and a try of each on every cell.
type moment struct {
	year, month, day int
	// order is the question that the date raises if the year comes last. The day is then taken to come first.
	order Doubt
	// shortYear is set for a year of two digits.
	shortYear bool
	// padded and unpadded are set by a part such as 01, and one such as 1.
	padded, unpadded bool
	clock
	// kind is Date, Timestamp or Instant.
	kind Kind
}

// isoKind is a quick scan of the commonest dates, 2024-01-15 and 2024-01-15 10:00:00
// with a space or a T and any decimals. It returns Date or Timestamp for one that exists, and Null for any other text.
func isoKind(text []byte) Kind {
	if len(text) < dateSize {
		return Null
	}
	date := pairsOf(binary.LittleEndian.Uint64(text), 0x2D30302D30303030, 0xFF0000FF00000000) // 0000-00-
	switch {
	case date == noPairs || !dayExists(int(byte(date))*100+int(byte(date>>16)), int(byte(date>>40)), twoDigits(text[8:])):
		return Null
	case len(text) == dateSize:
		return Date
	case len(text) < secondsSize || text[dateSize] != ' ' && text[dateSize] != 'T':
		return Null
	}
	clock := pairsOf(binary.LittleEndian.Uint64(text[dateSize+1:]), 0x30303A30303A3030, 0x0000FF0000FF0000) // 00:00:00
	if byte(clock) > 23 || byte(clock>>24) > 59 || byte(clock>>48) > 59 {
		return Null
	}
	if decimals := len(text) - secondsSize - 1; decimals >= 0 {
		// The last eight bytes end with all the decimals but the first of nine.
		last := nonDigits(binary.LittleEndian.Uint64(text[len(text)-8:])) >> (8 * uint(8-min(decimals, 8)))
		if decimals == 0 || decimals > 9 || text[secondsSize] != '.' || text[secondsSize+1]-'0' > 9 || last != 0 {
			return Null
		}
	}
	return Timestamp
}

const (
	dateSize    = len(dateLayout)
	secondsSize = len(time.DateTime)
)

// scan reads a date. The caller checks that the day exists, either way round if there is an order.
func (m *moment) scan(text []byte, format DateFormat) bool {
	*m = moment{kind: Date}
	if len(text) >= 10 && text[4] == '-' && text[7] == '-' && m.setISO(text) || m.setPadded(text) {
		text = text[10:]
	} else if rest, ok := m.scanDate(text, format); ok {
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
	ok := m.clock.scan(text)
	if m.kind = Timestamp; m.zoned {
		m.kind = Instant
	}
	return ok
}

func (m *moment) setISO(text []byte) bool {
	century, year := twoDigits(text), twoDigits(text[2:])
	m.year, m.month, m.day = century*100+year, twoDigits(text[5:]), twoDigits(text[8:])
	return century|year|m.month|m.day >= 0
}

// setPadded is a quick [moment.scanDate] for 15.01.2024 and its like.
func (m *moment) setPadded(text []byte) bool {
	if len(text) < dateSize || text[2] != text[5] || len(text) > dateSize && text[dateSize] != ' ' {
		return false
	}
	order, day, month, century, year := orderOf(text[2]), twoDigits(text), twoDigits(text[3:]), twoDigits(text[6:]), twoDigits(text[8:])
	if order == 0 || day|month|century|year < 0 {
		return false
	}
	m.order, m.day, m.month, m.year, m.padded = order, day, month, century*100+year, day < 10 || month < 10
	return true
}

// datePart is a run of digits, or a month's name with its number.
type datePart struct {
	number, digits int
	named          bool
}

// scanDate reads the three parts of a date that is not in ISO form.
func (m *moment) scanDate(text []byte, format DateFormat) (rest []byte, ok bool) {
	if size := leadingDigits(text); size > 4 {
		return text[size:], m.setCompact(text[:size], format)
	}
	if size := leadingLetters(text); findName(weekdays, text[:size]) > 0 {
		text = bytes.TrimLeft(text[size:], ", ")
	}
	var parts [3]datePart
	var gaps [2][]byte
	for i := range parts {
		if parts[i], text = scanDatePart(text); parts[i].digits == 0 && !parts[i].named {
			return nil, false
		}
		if i < len(gaps) {
			rest = bytes.TrimLeft(text, "-/., ")
			gaps[i], text = text[:len(text)-len(rest)], rest
		}
	}
	day, month, year := parts[0], parts[1], parts[2]
	named, yearFirst := day.named || month.named, day.digits == 4 || format.shortYearFirst() && year.digits <= 2
	switch {
	case !named && (len(gaps[0]) != 1 || !bytes.Equal(gaps[0], gaps[1]) || orderOf(gaps[0][0]) == 0):
		return nil, false
	case day.named:
		day, month = month, day
	case yearFirst:
		day, year = year, day
	case !named:
		m.order = orderOf(gaps[0][0])
	}
	m.set(day, month, year)
	// 1.2.10 and 2024.1.5 are versions.
	version := !named && gaps[0][0] == '.' && m.unpadded && (m.shortYear || yearFirst) && format.separator != '.'
	return text, !version && !day.named && day.digits <= 2 && month.digits <= 2 && (year.digits == 4 || m.shortYear)
}

// setCompact reads a date that is only digits: YYYYMMDD, unless the format says otherwise.
func (m *moment) setCompact(digits []byte, format DateFormat) bool {
	if !format.compact() {
		format = DateFormat{first: 'Y', yearDigits: 4}
	}
	if len(digits) != 4+format.yearDigits {
		return false
	}
	a, b, year := digits[:2], digits[2:4], digits[4:]
	switch format.first {
	case 'M':
		a, b = b, a
	case 'Y':
		year, b, a = digits[:format.yearDigits], digits[format.yearDigits:len(digits)-2], digits[len(digits)-2:]
	}
	m.set(digitsPart(a), digitsPart(b), digitsPart(year))
	return true
}

func (m *moment) set(day, month, year datePart) {
	m.day, m.month, m.year, m.shortYear = day.number, month.number, year.number, year.digits == 2
	m.unpadded = day.digits == 1 || month.digits == 1
	m.padded = day.digits == 2 && day.number < 10 || month.digits == 2 && month.number < 10
	if m.shortYear {
		m.year = 1969 + (m.year+31)%100 // As POSIX has it: 69 is 1969, and 68 is 2068.
	}
}

func scanDatePart(text []byte) (datePart, []byte) {
	if size := leadingLetters(text); size > 0 {
		month := findName(months, text[:size])
		return datePart{number: month, named: month > 0}, text[size:]
	}
	size := min(leadingDigits(text), 5)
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

// findName returns the place, from 1, of the name that word is, or shortens to three letters or more. It is 0 for none.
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

func (m *moment) exists() bool { return dayExists(m.year, m.month, m.day) }

func (m *moment) existsSwapped() bool { return m.order != 0 && dayExists(m.year, m.day, m.month) }

var monthDays = [...]int{0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

func dayExists(year, month, day int) bool {
	return year > 0 && month < len(monthDays) && day > 0 && day <= monthDays[month] &&
		(month != 2 || day < 29 || year%4 == 0 && (year%100 != 0 || year%400 == 0))
}

// toUTC takes the offset out of the time. It reports false if the year then needs other than four digits.
func (m *moment) toUTC() bool {
	if m.offset != 0 {
		t := time.Date(m.year, time.Month(m.month), m.day, m.hour, m.minute-m.offset, 0, 0, time.UTC)
		m.year, m.month, m.day, m.hour, m.minute, m.offset = t.Year(), int(t.Month()), t.Day(), t.Hour(), t.Minute(), 0
	}
	return m.year > 0 && m.year <= 9999
}

// appendTo appends the spelling of the moment's kind.
func (m *moment) appendTo(dst []byte) []byte {
	if dst = appendDay(dst, m.year, m.month, m.day); m.kind == Date {
		return dst
	}
	return m.clock.appendTo(append(dst, ' '))
}
