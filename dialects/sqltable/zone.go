package sqltable

import (
	"time"

	"github.com/reconcile/reconcile/reconcile/value"
)

// setZone makes a column of times without a zone read as instants. Its orders
// and renderings then match only those of a column in the same zone.
func (c *Column) setZone(zone *time.Location) {
	if c.Type.Kind != value.Timestamp || zone == nil || zone.String() == "UTC" {
		return
	}
	c.zone = zone
	for i := range c.Orders {
		c.Orders[i] += " in " + zone.String()
	}
	for i := range c.Renderings {
		c.Renderings[i].Name += " in " + zone.String()
	}
}

// SameZone reports whether one stored spelling means the same time in both columns.
func (c *Column) SameZone(other *Column) bool { return c.zone.String() == other.zone.String() }

// fromZone returns the instant at which the zone's clocks showed v. A time that
// they skipped stays local, as [value.Other], and so equals no instant.
func fromZone(dst []byte, v value.Value, zone *time.Location) value.Value {
	clock, kind := value.ParseTime(v.Bytes)
	if kind != value.Timestamp && kind != value.Date {
		return v
	}
	instant := whenShown(clock, zone)
	if !shown(instant, zone).Equal(clock) {
		return value.Value{Kind: value.Other, Bytes: value.AppendTime(dst, clock, value.Timestamp)}
	}
	return value.Value{Kind: value.Instant, Bytes: value.AppendTime(dst, instant, value.Instant)}
}

// toZone is the inverse of fromZone. Of two instants that show the same time
// it takes only the one that fromZone gives.
func toZone(v value.Value, zone *time.Location) (value.Value, bool) {
	if v.Kind == value.Other {
		_, kind := value.ParseTime(v.Bytes)
		return value.Value{Kind: value.Timestamp, Bytes: v.Bytes}, kind == value.Timestamp
	}
	v, ok := value.Domain{Kind: value.Timestamp}.Convert(v)
	instant, kind := value.ParseTime(v.Bytes)
	if !ok || kind == value.Null {
		return v, ok
	}
	clock := shown(instant, zone)
	v.Bytes = value.AppendTime(nil, clock, value.Timestamp)
	return v, whenShown(clock, zone).Equal(instant)
}

// shown returns what the zone's clocks show at an instant, as a time in UTC.
func shown(instant time.Time, zone *time.Location) time.Time {
	_, offset := instant.In(zone).Zone()
	return instant.UTC().Add(time.Duration(offset) * time.Second)
}

func whenShown(clock time.Time, zone *time.Location) time.Time {
	year, month, day := clock.Date()
	hour, minute, second := clock.Clock()
	return time.Date(year, month, day, hour, minute, second, clock.Nanosecond(), zone)
}
