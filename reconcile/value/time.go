package value

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/reconcile/reconcile/reconcile/internal/ascii"
)

const (
	dateSize     = len(time.DateOnly)
	dateTimeSize = len(time.DateTime)
)

// isoLayouts are the ISO 8601 forms, with a space for the T. Package time accepts
// decimals after the seconds without a layout for them.
var isoLayouts = []string{
	time.DateTime, time.DateOnly, "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z07", "2006-01-02 15:04:05Z0700",
	"2006-01-02 15:04", "2006-01-02 15:04Z07:00",
}

// ParseTime is the strict date parser. It reads an ISO 8601 date or timestamp, which includes the canonical text of
// every dated kind in the years 0 to 9999. It returns the time in UTC, and Date, Timestamp or Instant according to
// whether the text has a time and a zone. The kind is Null for any other text.
func ParseTime(text []byte) (time.Time, Kind) {
	kind := ISOKind(text)
	if kind == Null {
		return parseByLayouts(text)
	}
	seconds, nanoseconds := ISOUnix(text)
	return time.Unix(seconds, nanoseconds).UTC(), kind
}

// ISOUnix returns the Unix time of a text that [ISOKind] accepts.
func ISOUnix(text []byte) (seconds, nanoseconds int64) {
	field := func(at int) int64 { return int64(text[at]-'0')*10 + int64(text[at+1]-'0') }
	// The years are taken to start in March, so that a leap day is the last of its year.
	year, month := field(0)*100+field(2), field(5)-3
	if month < 0 {
		year, month = year-1, month+12
	}
	const daysTo1970 = 719_469
	seconds = 24 * 3600 * (365*year + year/4 - year/100 + year/400 + (153*month+2)/5 + field(8) - daysTo1970)
	if len(text) > dateSize {
		seconds += field(11)*3600 + field(14)*60 + field(17)
	}
	for at, unit := dateTimeSize+1, int64(1e8); at < len(text); at, unit = at+1, unit/10 {
		nanoseconds += int64(text[at]-'0') * unit
	}
	return seconds, nanoseconds
}

// ISOKind is the fast path of [ParseTime], for callers that need only the kind. It knows the commonest forms:
// 2024-01-15, and 2024-01-15 10:00:00 with a space or a T and up to nine decimals. It returns Date or Timestamp if
// the day and time exist, and Null for any other text.
func ISOKind(text []byte) Kind {
	if len(text) < dateSize {
		return Null
	}
	date := ascii.DigitPairs(binary.LittleEndian.Uint64(text), 0x2D30302D30303030, 0xFF0000FF00000000) // 0000-00-
	year, month := int(byte(date))*100+int(byte(date>>16)), int(byte(date>>40))
	switch {
	case date == ascii.NoMatch || !DayExists(year, month, ascii.TwoDigits(text[8:])):
		return Null
	case len(text) == dateSize:
		return Date
	case len(text) < dateTimeSize || text[dateSize] != ' ' && text[dateSize] != 'T':
		return Null
	}
	word := binary.LittleEndian.Uint64(text[dateSize+1:])
	clock := ascii.DigitPairs(word, 0x30303A30303A3030, 0x0000FF0000FF0000) // 00:00:00
	if byte(clock) > 23 || byte(clock>>24) > 59 || byte(clock>>48) > 59 {
		return Null
	}
	decimals := len(text) - dateTimeSize - 1
	if decimals >= 0 {
		// One word tests up to eight decimals. If there are nine, the first is tested on its own.
		last := ascii.NonDigits(binary.LittleEndian.Uint64(text[len(text)-8:])) >> (8 * uint(8-min(decimals, 8)))
		if decimals == 0 || decimals > 9 || text[dateTimeSize] != '.' ||
			!ascii.IsDigit(text[dateTimeSize+1]) || last != 0 {
			return Null
		}
	}
	return Timestamp
}

var monthDays = [...]int{0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// DayExists reports whether the Gregorian calendar has such a day, from year 1 on. month must not be negative.
func DayExists(year, month, day int) bool {
	return year > 0 && month < len(monthDays) && day > 0 && day <= monthDays[month] &&
		(month != 2 || day < 29 || year%4 == 0 && (year%100 != 0 || year%400 == 0))
}

// parseByLayouts is [ParseTime] without its fast path.
func parseByLayouts(text []byte) (time.Time, Kind) {
	if len(text) < dateSize || text[4] != '-' || text[7] != '-' {
		return time.Time{}, Null
	}
	// Package time would drop a tenth decimal without saying so.
	point := bytes.IndexAny(text, ".,")
	if point >= 0 && ascii.LeadingDigits(text[point+1:]) > 9 {
		return time.Time{}, Null
	}
	spaced := string(text)
	if len(text) > 10 && text[10] == 'T' {
		spaced = spaced[:10] + " " + spaced[11:]
	}
	for _, layout := range isoLayouts {
		t, err := time.Parse(layout, spaced)
		switch {
		case err != nil:
		case layout == time.DateOnly:
			return t, Date
		case layout[len(layout)-1] == '0' || layout[len(layout)-1] == '7':
			return t.UTC(), Instant
		default:
			return t, Timestamp
		}
	}
	return time.Time{}, Null
}

// Time returns a value of a dated kind as a time in UTC, without any decimals past the ninth.
// It reports false for a date that [ParseTime] refuses, such as infinity or one BC.
func (v Value) Time() (time.Time, bool) {
	t, kind := ParseTime(cutDecimals(v.Bytes, NanosecondScale))
	return t, kind != Null
}

// TimeOfDay returns a value of kind Time as the time since midnight.
// It reports false for one that is negative, or 24 hours or more.
func (v Value) TimeOfDay() (time.Duration, bool) {
	t, err := time.Parse(time.TimeOnly, string(v.Bytes))
	return t.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)), err == nil
}

// AppendTime appends the canonical text of t as a Date, a Timestamp or an Instant. It is several times faster than
// [time.Time.AppendFormat].
func AppendTime(dst []byte, t time.Time, kind Kind) []byte {
	if kind == Instant {
		t = t.UTC()
	}
	year, month, day := t.Date()
	if year < 0 {
		dst, year = append(dst, '-'), -year
	}
	if year > 9999 {
		dst = strconv.AppendInt(dst, int64(year/10000), 10)
	}
	dst = ascii.AppendDate(dst, year%10000, int(month), day)
	if kind == Date {
		return dst
	}
	hour, minute, second := t.Clock()
	sinceMidnight := time.Duration(hour*3600+minute*60+second)*time.Second + time.Duration(t.Nanosecond())
	return AppendClock(append(dst, ' '), sinceMidnight)
}

// AppendTimeWithEra is [AppendTime] in UTC, except that it writes a year before 1 as PostgreSQL does, such as
// 0044-03-15 BC. It is for times that are stored as a count from an epoch, and so may be of any year.
func AppendTimeWithEra(dst []byte, t time.Time, kind Kind) []byte {
	t = t.UTC()
	if !t.Before(time.Time{}) {
		return AppendTime(dst, t, kind)
	}
	afterYear := bytes.TrimLeft(bytes.TrimPrefix(AppendTime(nil, t, kind), []byte("-")), "0123456789")
	return fmt.Appendf(dst, "%04d%s BC", 1-t.Year(), afterYear)
}

// AppendClock appends the canonical text of a duration as a Time.
func AppendClock(dst []byte, span time.Duration) []byte {
	if span < 0 {
		dst, span = append(dst, '-'), span.Abs()
	}
	seconds, fraction := int(span/time.Second), int(span%time.Second)
	if seconds >= 100*3600 {
		dst = strconv.AppendInt(dst, int64(seconds/3600/100), 10)
	}
	dst = ascii.AppendClock(dst, seconds/3600%100, seconds/60%60, seconds%60)
	if fraction == 0 {
		return dst
	}
	dst = ascii.AppendTwoDigits(append(dst, '.'), fraction/1e7)
	dst = ascii.AppendTwoDigits(dst, fraction/1e5%100)
	dst = ascii.AppendTwoDigits(dst, fraction/1e3%100)
	nanoseconds := fraction % 1e3
	if nanoseconds > 0 {
		dst = append(ascii.AppendTwoDigits(dst, nanoseconds/10), '0'+byte(nanoseconds%10))
	}
	return bytes.TrimRight(dst, "0")
}

var (
	clockPattern = regexp.MustCompile(`^-?\d{2,}:[0-5]\d:[0-5]\d(\.\d{1,9})?$`)
	// engineDatePattern matches dates as engines print them, including those that package time cannot parse.
	engineDatePattern = regexp.MustCompile(`^(-?infinity|\d{4,}-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d+)?)?( BC)?)$`)
)

func splitEra(text []byte) (day, era []byte) {
	day = bytes.TrimSuffix(text, []byte(" BC"))
	return day, text[len(day):]
}

// trimDecimals drops the zeros that end the decimals of a time.
func trimDecimals(text []byte) []byte {
	if bytes.IndexByte(text, '.') < 0 {
		return text
	}
	return bytes.TrimSuffix(bytes.TrimRight(text, "0"), []byte("."))
}

func toDated(v Value, kind Kind) (Value, bool) {
	switch {
	case v.Kind.Dated():
	case !v.Kind.Textual():
		return v, false
	case engineDatePattern.Match(v.Bytes):
	default:
		t, parsedKind := ParseTime(v.Bytes)
		if parsedKind == Null {
			return v, false
		}
		v.Bytes = AppendTime(nil, t, Timestamp)
	}
	day, era := splitEra(v.Bytes)
	date, clock, timed := bytes.Cut(day, []byte(" "))
	switch {
	case kind == Date && timed:
		return Value{Date, append(date[:len(date):len(date)], era...)}, string(trimDecimals(clock)) == "00:00:00"
	case kind != Date && !timed && !bytes.HasSuffix(date, []byte("infinity")):
		return Value{kind, append(append(bytes.Clone(date), " 00:00:00"...), era...)}, true
	}
	return Value{kind, v.Bytes}, true
}
