package value

import (
	"bytes"
	"regexp"
	"strconv"
	"time"
)

const dateLayout = time.DateOnly

// isoLayouts are the ISO 8601 forms, with a space for the T. Parsing takes
// decimals after the seconds of its own accord.
var isoLayouts = []string{
	time.DateTime, dateLayout, "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z07", "2006-01-02 15:04:05Z0700",
	"2006-01-02 15:04", "2006-01-02 15:04Z07:00",
}

// ParseTime reads an ISO 8601 date or timestamp, which includes the spelling of
// every dated kind within the calendar. It returns the time in UTC and the kind
// that the spelling has, or Null if it is none.
func ParseTime(text []byte) (time.Time, Kind) {
	if len(text) < len(dateLayout) || text[4] != '-' || text[7] != '-' {
		return time.Time{}, Null
	}
	// Parsing would drop a tenth decimal without saying so.
	if point := bytes.IndexAny(text, ".,"); point >= 0 && leadingDigits(text[point+1:]) > 9 {
		return time.Time{}, Null
	}
	spelling := string(text)
	if len(text) > 10 && text[10] == 'T' {
		spelling = spelling[:10] + " " + spelling[11:]
	}
	for _, layout := range isoLayouts {
		t, err := time.Parse(layout, spelling)
		switch {
		case err != nil:
		case layout == dateLayout:
			return t, Date
		case layout[len(layout)-1] == '0' || layout[len(layout)-1] == '7':
			return t.UTC(), Instant
		default:
			return t, Timestamp
		}
	}
	return time.Time{}, Null
}

// AppendTime appends t's spelling as a Date, a Timestamp or an Instant, in a fraction of the time that a layout takes.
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
	if dst = appendDay(dst, year%10000, int(month), day); kind == Date {
		return dst
	}
	hour, minute, second := t.Clock()
	return AppendClock(append(dst, ' '), time.Duration(hour*3600+minute*60+second)*time.Second+time.Duration(t.Nanosecond()))
}

func appendDay(dst []byte, year, month, day int) []byte {
	dst = appendTwoDigits(appendTwoDigits(dst, year/100), year%100)
	return appendTwoDigits(append(appendTwoDigits(append(dst, '-'), month), '-'), day)
}

// AppendClock appends a span's spelling as a Time.
func AppendClock(dst []byte, span time.Duration) []byte {
	if span < 0 {
		dst, span = append(dst, '-'), span.Abs()
	}
	seconds, fraction := int(span/time.Second), int(span%time.Second)
	if seconds >= 100*3600 {
		dst = strconv.AppendInt(dst, int64(seconds/3600/100), 10)
	}
	if dst = appendSeconds(dst, seconds/3600%100, seconds/60%60, seconds%60); fraction == 0 {
		return dst
	}
	dst = appendTwoDigits(appendTwoDigits(appendTwoDigits(append(dst, '.'), fraction/1e7), fraction/1e5%100), fraction/1e3%100)
	if nanoseconds := fraction % 1e3; nanoseconds > 0 {
		dst = append(appendTwoDigits(dst, nanoseconds/10), '0'+byte(nanoseconds%10))
	}
	return bytes.TrimRight(dst, "0")
}

var (
	clockSpelling = regexp.MustCompile(`^-?\d{2,}:[0-5]\d:[0-5]\d(\.\d{1,9})?$`)
	// offCalendar matches the dates that engines hold and package time does not.
	offCalendar = regexp.MustCompile(`^(-?infinity|\d{4,}-\d\d-\d\d( \d\d:\d\d:\d\d(\.\d+)?)?( BC)?)$`)
)

func splitEra(spelling []byte) (day, era []byte) {
	day = bytes.TrimSuffix(spelling, []byte(" BC"))
	return day, spelling[len(day):]
}

// trimDecimals drops the zeros that end the decimals of a time.
func trimDecimals(spelling []byte) []byte {
	if bytes.IndexByte(spelling, '.') < 0 {
		return spelling
	}
	return bytes.TrimSuffix(bytes.TrimRight(spelling, "0"), []byte("."))
}

func toDated(v Value, kind Kind) (Value, bool) {
	switch {
	case v.Kind.Dated():
	case !isText(v):
		return v, false
	case offCalendar.Match(v.Bytes):
	default:
		t, spelt := ParseTime(v.Bytes)
		if spelt == Null {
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
