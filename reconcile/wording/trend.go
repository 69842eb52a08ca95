package wording

import (
	"strings"

	"github.com/reconcile/reconcile/reconcile"
)

// Trend says what is new in a pair's drift, and since when it has had some. It is empty if neither is known.
func Trend(s reconcile.Summary) string {
	var parts []string
	switch {
	case s.New == nil, s.NewIsMinimum && *s.New == 0:
	case s.NewIsMinimum:
		parts = append(parts, "at least "+Count(*s.New, "row")+" new since the last run")
	case *s.New == 0:
		parts = append(parts, "no row is new since the last run")
	default:
		parts = append(parts, Count(*s.New, "row")+" new since the last run")
	}
	if !s.DriftedSince.IsZero() {
		parts = append(parts, "drifting since "+s.DriftedSince.UTC().Format("2006-01-02 15:04 MST"))
	}
	return strings.Join(parts, "; ")
}
