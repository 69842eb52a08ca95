package config

import (
	"fmt"
	"strings"
	"time"
)

// Since restricts a comparison to recent rows: those whose column is at or after a cutoff. The zero value is no
// restriction.
type Since struct {
	Column string
	// Span counts back from the start of a run. Where it is 0, Time is the cutoff.
	Span time.Duration
	Time time.Time
	// Local is set for a Time that was written without a zone. It is held as UTC.
	Local bool
}

// sinceLayouts are the spellings of a cutoff, with a space for the T of ISO 8601.
var sinceLayouts = []string{
	time.DateOnly,
	time.DateTime,
	"2006-01-02 15:04",
	"2006-01-02 15:04:05Z07:00",
	"2006-01-02 15:04Z07:00",
}

// UnmarshalText reads column=3d, column=2027-01-31 or column=2027-01-31T08:00:00Z.
func (s *Since) UnmarshalText(text []byte) error {
	column, cutoff, _ := strings.Cut(string(text), "=")
	column, cutoff = strings.TrimSpace(column), strings.TrimSpace(cutoff)
	span, err := parseDuration(cutoff)
	if err == nil && span > 0 && column != "" {
		*s = Since{Column: column, Span: span}
		return nil
	}
	for _, layout := range sinceLayouts {
		at, err := time.Parse(layout, strings.Replace(cutoff, "T", " ", 1))
		if err == nil && column != "" {
			*s = Since{Column: column, Time: at.UTC(), Local: !strings.Contains(layout, "Z")}
			return nil
		}
	}
	return fmt.Errorf("want a column and a span or a date, such as updated_at=3d or updated_at=2027-01-31, not %q",
		text)
}
