package sqltable

import (
	"slices"
	"time"

	"github.com/reconcile/reconcile/reconcile/value"
)

// LocalTimePrinter is a dialect that can print instants as the local times of a zone, so that they can be hashed
// against a column that stores those. It is given the zone's rules, since the server's own may be of another edition.
type LocalTimePrinter interface {
	// LocalTime returns SQL for a column of instants in the form of [RenderTimestamp], each moved by the offset of its
	// span. An instant that has none gets a text that is no time.
	LocalTime(c *Column, spans []ZoneSpan) string
}

// ZoneSpan is the instants from Start up to the next span's.
type ZoneSpan struct {
	Start time.Time
	// Offset is the seconds by which local time is ahead of UTC. It is nil for the last span, and where the local
	// times are read as other instants, as for one of the two hours that share them when the clocks go back.
	Offset *int
}

// zoneSpans divides the years in which times usually lie.
func zoneSpans(zone *time.Location) (spans []ZoneSpan) {
	const firstYear, yearsAhead = 1900, 30
	first := time.Date(firstYear, time.January, 1, 0, 0, 0, 0, time.UTC)
	last := time.Now().AddDate(yearsAhead, 0, 0).Truncate(time.Hour)
	offsetAt := func(t time.Time) time.Duration { return wallClock(t, zone).Sub(t) }
	cuts := []time.Time{first, last}
	for t := first; ; {
		_, change := t.In(zone).ZoneBounds()
		if change.IsZero() || change.After(last) {
			break
		} else if !change.After(t) { // Where rules stand for the changes, the last day of a leap year has no bounds.
			change = t.Add(24 * time.Hour)
		}
		repeated := max(offsetAt(t)-offsetAt(change), 0)
		cuts, t = append(cuts, change.Add(-repeated), change, change.Add(repeated)), change
	}
	slices.SortFunc(cuts, time.Time.Compare)
	cuts = slices.CompactFunc(cuts, time.Time.Equal)

	readsBack := func(t time.Time) bool { return instantAt(wallClock(t, zone), zone).Equal(t) }
	for i, start := range cuts[:len(cuts)-1] {
		span, end := ZoneSpan{Start: start}, cuts[i+1].Add(-time.Nanosecond)
		if readsBack(start) && readsBack(end) && offsetAt(start) == offsetAt(end) {
			span.Offset = new(int(offsetAt(start).Seconds()))
		}
		if len(spans) == 0 || !sameOffset(spans[len(spans)-1], span) {
			spans = append(spans, span)
		}
	}
	return append(spans, ZoneSpan{Start: cuts[len(cuts)-1]})
}

func sameOffset(a, b ZoneSpan) bool {
	return a.Offset != nil && b.Offset != nil && *a.Offset == *b.Offset
}

// asLocalTimes returns a column of the view with a rendering for its instants as the local times that another column
// stores. It returns the column as it is where that does not apply.
func (v *View) asLocalTimes(c, other *Column) *Column {
	printer, ok := v.Dialect().(LocalTimePrinter)
	if !ok || c.Type.Kind != value.Instant || other.zone == nil {
		return c
	}
	local := *c
	local.Renderings = []Rendering{
		{Name: inZone(RenderTimestamp, other.zone), SQL: printer.LocalTime(c, zoneSpans(other.zone))},
	}
	return &local
}
