package files

import (
	"bytes"
	"fmt"
	"time"

	"github.com/reconcile/reconcile/reconcile/value"
)

const secondsPerDay = 24 * 60 * 60

// appendDated spells a time that a file stores as a count from 1970. It takes any year.
func appendDated(dst []byte, seconds, nanoseconds int64, kind value.Kind) []byte {
	t := time.Unix(seconds, nanoseconds).UTC()
	if t.Before(time.Time{}) {
		afterYear := bytes.TrimLeft(bytes.TrimPrefix(value.AppendTime(nil, t, kind), []byte("-")), "0123456789")
		return fmt.Appendf(dst, "%04d%s BC", 1-t.Year(), afterYear)
	}
	return value.AppendTime(dst, t, kind)
}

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
