package postgres

import (
	"bytes"
	"encoding/hex"
	"regexp"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/lib/pq"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Literal leaves a quoted value without a type, so that the server reads it as the column's and uses its index.
func (dialect) Literal(c *sqltable.Column, v value.Value) (string, bool) {
	var ok bool
	switch v.Kind {
	case value.Number:
		spelling, _, _, finite := sqltable.PlainNumber(v)
		if finite {
			// An integer column is compared with anything but an integer by converting it, and so without its index.
			_, err := strconv.ParseInt(spelling, 10, 64)
			return spelling, err == nil || c.Type.IntegerBits == 0
		}
		ok = c.Base == "numeric" && slices.Contains([]string{"NaN", "Infinity", "-Infinity"}, string(v.Bytes))
	case value.Binary:
		return `E'\\x` + hex.EncodeToString(v.Bytes) + `'`, true
	case value.Date, value.Timestamp, value.Instant:
		ok = inCalendar(v) && sqltable.SecondDecimals(v) <= 6
	case value.Time:
		ok = timeOfDay.Match(v.Bytes) && sqltable.SecondDecimals(v) <= 6
	default:
		ok = c.Base != "enum" || slices.Contains(c.Labels, string(v.Bytes))
	}
	return pq.QuoteLiteral(withOffset(v)), ok && utf8.Valid(v.Bytes) && bytes.IndexByte(v.Bytes, 0) < 0
}

// withOffset spells a value so that it means the same whatever the session's time zone.
func withOffset(v value.Value) string {
	return string(appendWithOffset(nil, v))
}

func appendWithOffset(dst []byte, v value.Value) []byte {
	if v.Kind != value.Instant || bytes.HasSuffix(v.Bytes, []byte("infinity")) {
		return append(dst, v.Bytes...)
	}
	clock := bytes.TrimSuffix(v.Bytes, []byte(" BC"))
	return append(append(append(dst, clock...), "+00"...), v.Bytes[len(clock):]...)
}

var (
	timeOfDay = regexp.MustCompile(`^(([01]\d|2[0-3]):\d\d:\d\d(\.\d+)?|24:00:00(\.0+)?)$`)
	dated     = regexp.MustCompile(`^(\d{4,7})-(\d\d)-(\d\d)( [^B]+)?( BC)?$`)
)

// inCalendar refuses the dates that only other engines hold, such as 0000-00-00 and February 30.
func inCalendar(v value.Value) bool {
	parts := dated.FindStringSubmatch(string(v.Bytes))
	if parts == nil {
		return string(bytes.TrimPrefix(v.Bytes, []byte("-"))) == "infinity"
	}
	number := func(i int) int {
		n, _ := strconv.Atoi(parts[i]) // The pattern allows only digits.
		return n
	}
	year := number(1)
	if parts[5] != "" {
		year = 1 - year
	}
	_, month, day := time.Date(year, time.Month(number(2)), number(3), 0, 0, 0, 0, time.UTC).Date()
	return number(1) > 0 && int(month) == number(2) && day == number(3)
}
