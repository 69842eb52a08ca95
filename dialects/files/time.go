package files

import (
	"fmt"
	"strconv"
	"time"

	"github.com/reconcile/reconcile/reconcile/value"
)

const secondsPerDay = 24 * 60 * 60

// appendDated is [value.AppendTime] in UTC, which also spells the years before the era.
func appendDated(dst []byte, t time.Time, kind value.Kind) []byte {
	const startOfEra = -62135596800
	if t = t.UTC(); t.Unix() >= startOfEra {
		return value.AppendTime(dst, t, kind)
	}
	year := t.Year()
	inLeapYear := value.AppendTime(nil, t.AddDate(2000-year, 0, 0), kind)
	return fmt.Appendf(dst, "%04d%s BC", 1-year, inLeapYear[len("2000"):])
}

// appendClock spells a span that is not negative as a [value.Time].
func appendClock(dst []byte, span time.Duration) []byte {
	hours := int64(span / time.Hour)
	if hours < 10 {
		dst = append(dst, '0')
	}
	return time.Time{}.Add(span).AppendFormat(strconv.AppendInt(dst, hours, 10), ":04:05.999999999")
}

// parseClock reads a [value.Time]. It reports false for one that is not a time of day.
func parseClock(spelling []byte) (time.Duration, bool) {
	t, err := time.Parse(time.TimeOnly, string(spelling))
	return t.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)), err == nil
}
