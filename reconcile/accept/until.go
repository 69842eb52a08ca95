package accept

import (
	"fmt"
	"time"

	"github.com/reconcile/reconcile/config"
)

// parseUntil takes a date or a time that has no zone in the machine's.
func parseUntil(text string) (until time.Time, err error) {
	var end config.Since // It has the same spellings.
	switch {
	case text == "":
		return until, nil
	case end.UnmarshalText([]byte("until="+text)) != nil:
		return until, RequestError{fmt.Errorf("until: want a span or a date, such as 7d or 2027-01-31, not %q", text)}
	case end.Span > 0:
		return time.Now().Add(end.Span).Truncate(time.Millisecond), nil
	}
	until = end.Time
	if t := end.Time; end.Local {
		until = time.Date(t.Year(), t.Month(), t.Day(), t.Hour(), t.Minute(), t.Second(), 0, time.Local)
	}
	if !until.After(time.Now()) {
		return until, RequestError{fmt.Errorf("until: %s has passed", text)}
	}
	return until, nil
}
