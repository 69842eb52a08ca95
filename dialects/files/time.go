package files

import (
	"strconv"
	"time"

	"github.com/reconcile/reconcile/reconcile/value"
)

const secondsPerDay = 24 * 60 * 60

// appendDated spells a time that a file stores as a count from 1970. It takes
// any year, and a fraction of the time that formatting by a layout does.
func appendDated(dst []byte, seconds, nanoseconds int64, kind value.Kind) []byte {
	t := time.Unix(seconds, nanoseconds).UTC()
	year, month, dayOfMonth := t.Date()
	era := ""
	if year < 1 {
		year, era = 1-year, " BC"
	}
	if year > 9999 {
		dst = strconv.AppendInt(dst, int64(year/10000), 10)
	}
	dst = appendPair(appendPair(dst, year/100%100), year%100)
	dst = appendPair(append(appendPair(append(dst, '-'), int(month)), '-'), dayOfMonth)
	if kind != value.Date {
		second := (t.Unix()%secondsPerDay + secondsPerDay) % secondsPerDay
		dst = appendClock(append(dst, ' '), time.Duration(second)*time.Second+time.Duration(t.Nanosecond()))
	}
	if era != "" {
		dst = append(dst, era...)
	}
	return dst
}

// appendClock spells a span as a [value.Time].
func appendClock(dst []byte, span time.Duration) []byte {
	if span < 0 {
		dst, span = append(dst, '-'), span.Abs()
	}
	seconds, fraction := int(span/time.Second), int(span%time.Second)
	if seconds >= 100*3600 {
		dst = strconv.AppendInt(dst, int64(seconds/3600/100), 10)
	}
	dst = append(appendPair(dst, seconds/3600%100), ':')
	dst = appendPair(append(appendPair(dst, seconds/60%60), ':'), seconds%60)
	if fraction == 0 {
		return dst
	}
	dst = appendPair(appendPair(appendPair(append(dst, '.'), fraction/1e7), fraction/1e5%100), fraction/1e3%100)
	if nanoseconds := fraction % 1e3; nanoseconds > 0 {
		dst = append(appendPair(dst, nanoseconds/10), '0'+byte(nanoseconds%10))
	}
	for dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	return dst
}

func appendPair(dst []byte, n int) []byte { return append(dst, '0'+byte(n)/10, '0'+byte(n)%10) }

// parseDated reads a value of a dated kind, by way of the one spelling that
// package time is quick at. It reports false for one outside the calendar.
func parseDated(spelling []byte) (t time.Time, ok bool) {
	text := append(make([]byte, 0, 32), spelling...)
	if len(text) == len(time.DateOnly) {
		text = append(text, "T00:00:00"...)
	} else if len(text) > len(time.DateOnly) {
		text[len(time.DateOnly)] = 'T'
	}
	ok = t.UnmarshalText(append(text, 'Z')) == nil
	return t, ok
}

// parseClock reads a [value.Time]. It reports false for one that is not a time of day.
func parseClock(spelling []byte) (time.Duration, bool) {
	t, err := time.Parse(time.TimeOnly, string(spelling))
	return t.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)), err == nil
}
