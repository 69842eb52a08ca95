package sqltable

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Zoner is a dialect whose sessions have a time zone. They are pinned to UTC, but for the
// statements that hold the user's SQL: those run in the connection's zone, or else the server's.
type Zoner interface {
	// ZoneName returns the server's name for a zone, and for nil the name of the server's own.
	// For a zone that it does not know, it returns a name for the zone's present offset, and false.
	ZoneName(ctx context.Context, s *Session, zone *time.Location) (name string, known bool, err error)
	// SetZone returns the statement that puts the session into a zone, or for "" back into UTC.
	SetZone(name string) string
	// Offset returns SQL for the seconds by which the session's zone is ahead of UTC at a time.
	Offset(at time.Time) string
	// Localize rewrites the SQL of a [Column.ZoneDependent] column to read the same values
	// while the session is in a zone.
	Localize(c *Column, zone string)
	// FromUTC returns SQL for an expression that holds a literal in UTC, as the session's zone must spell it.
	FromUTC(expression string) string
}

// filterZone is the time zone in which a database's filters run.
type filterZone struct {
	// name is the server's for it. It is empty for UTC.
	name string
	// location is nil for the server's own zone, of which only the server knows the rules.
	location *time.Location
	// offsets has the zone's offset at each of zoneSamples.
	offsets []int
	// approximate is set where name stands only for presentOffset, though the zone has others.
	approximate   bool
	presentOffset int
}

// zoneSamples tell zones apart: both seasons of many years, and every week of one.
var zoneSamples = func() (samples []time.Time) {
	for halfYears := range 72 {
		samples = append(samples, time.Date(2000, time.Month(1+6*halfYears), 15, 0, 0, 0, 0, time.UTC))
	}
	for week := range 52 {
		samples = append(samples, time.Date(2025, time.January, 1+7*week, 0, 0, 0, 0, time.UTC))
	}
	return samples
}()

// offsetsIn takes nil for UTC.
func offsetsIn(zone *time.Location, times []time.Time) []int {
	offsets := make([]int, len(times))
	for i, at := range times {
		if zone != nil {
			_, offsets[i] = at.In(zone).Zone()
		}
	}
	return offsets
}

func (z *filterZone) String() string {
	switch {
	case z.location != nil:
		return z.location.String()
	case z.name == "":
		return "UTC"
	}
	return "the server's zone, " + z.name
}

// filterZone asks the server only once.
func (d *Database) filterZone(ctx context.Context) (*filterZone, error) {
	d.zoneMu.Lock()
	defer d.zoneMu.Unlock()
	if d.zone != nil {
		return d.zone, nil
	}
	zone := &filterZone{location: d.options.Zone, offsets: offsetsIn(d.options.Zone, zoneSamples)}
	if zoner, ok := d.dialect.(Zoner); ok {
		if err := d.Session(ctx, false, func(s *Session) error { return zone.resolve(ctx, s, zoner) }); err != nil {
			return nil, fmt.Errorf("find the time zone for filters: %w", err)
		}
	}
	if !slices.ContainsFunc(zone.offsets, func(offset int) bool { return offset != 0 }) {
		zone.name = ""
	}
	d.zone = zone
	return zone, nil
}

// resolve finds the server's name for the zone. Where it has none, its own zone may follow the same rules.
func (z *filterZone) resolve(ctx context.Context, s *Session, zoner Zoner) (err error) {
	if z.location != nil {
		var known bool
		z.name, known, err = zoner.ZoneName(ctx, s, z.location)
		if known || err != nil {
			return err
		}
	}
	own, _, err := zoner.ZoneName(ctx, s, nil)
	if err != nil {
		return err
	}
	offsets, err := s.offsets(ctx, own, zoneSamples)
	if z.location == nil || slices.Equal(offsets, z.offsets) {
		z.name, z.offsets = own, offsets
	} else {
		z.approximate = slices.Min(z.offsets) != slices.Max(z.offsets)
		_, z.presentOffset = time.Now().In(z.location).Zone()
	}
	return err
}

// offsets returns the offset at some times of a zone, as the server names and knows it.
func (s *Session) offsets(ctx context.Context, zone string, times []time.Time) (offsets []int, err error) {
	if zone == "UTC" || zone == "Etc/UTC" {
		return offsetsIn(nil, times), nil
	}
	statement := "SELECT " + List(times, s.dialect.(Zoner).Offset)
	columns := slices.Repeat([]*Column{numberColumn}, len(times))
	err = s.inZone(ctx, zone, func() error {
		return s.Stream(ctx, statement, columns, func(row value.Cells) error {
			for _, cell := range row.All() {
				seconds, err := strconv.Atoi(string(cell.Bytes))
				if err != nil {
					return fmt.Errorf("read a zone's offset: %w", err)
				}
				offsets = append(offsets, seconds)
			}
			return nil
		})
	})
	return offsets, err
}

// leastOffset returns the least offset that the filters' zone has at some times.
func (d *Database) leastOffset(ctx context.Context, times ...time.Time) (time.Duration, error) {
	zone, err := d.filterZone(ctx)
	if err != nil {
		return 0, err
	}
	offsets := offsetsIn(zone.location, times)
	if zone.location == nil && zone.name != "" {
		err = d.Session(ctx, false, func(s *Session) (err error) {
			offsets, err = s.offsets(ctx, zone.name, times)
			return err
		})
	}
	if err != nil {
		return 0, err
	}
	return time.Duration(slices.Min(offsets)) * time.Second, nil
}

// Instant implements [dataset.Zoned].
func (t *Table) Instant(ctx context.Context, clock time.Time) (time.Time, error) {
	instant := clock
	for range 2 { // The first guess may lie on the other side of a change of the clocks.
		offset, err := t.db.leastOffset(ctx, instant)
		if err != nil {
			return instant, t.wrap(err)
		}
		instant = clock.Add(-offset)
	}
	return instant, nil
}

// localize has the view read in the filters' zone, with columns whose values do not depend on it.
func (v *View) localize(ctx context.Context, sel dataset.Selection) error {
	zoner, ok := v.table.db.dialect.(Zoner)
	if !ok {
		return nil
	}
	zone, err := v.table.db.filterZone(ctx)
	if err != nil || zone.name == "" {
		return err
	}
	if zone.approximate && readTimes(sel.Where+"\n"+v.table.query, v.Relation).needsZoneRules() {
		return fmt.Errorf("the filter is on time, and the server does not know the connection's timezone, %s: "+
			"load its time zone tables (mysql_tzinfo_to_sql), or use --since", zone)
	}
	local := *v.Relation
	local.Columns = slices.Clone(local.Columns)
	for i, c := range local.Columns {
		if c.ZoneDependent {
			copied := *c
			zoner.Localize(&copied, zone.name)
			local.Columns[i] = &copied
		}
	}
	v.Relation, v.zone = &local, zone.name
	return nil
}
