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
		c.Orders[i] = inZone(c.Orders[i], zone)
	}
	for i := range c.Renderings {
		c.Renderings[i].Name = inZone(c.Renderings[i].Name, zone)
	}
}

// inZone returns the name of an order or a rendering for the local times of a zone.
func inZone(name string, zone *time.Location) string { return name + " in " + zone.String() }

// SameZone reports whether one stored spelling means the same time in both columns.
func (c *Column) SameZone(other *Column) bool { return c.zone.String() == other.zone.String() }

// fromZone returns the instant for the local time v in a zone. A local time that does not exist, because the clocks
// went forward, is returned as [value.Other], and so equals no instant.
func fromZone(dst []byte, v value.Value, zone *time.Location) value.Value {
	clock, kind := value.ParseTime(v.Bytes)
	if kind != value.Timestamp && kind != value.Date {
		return v
	}
	instant := instantAt(clock, zone)
	if !wallClock(instant, zone).Equal(clock) {
		return value.Value{Kind: value.Other, Bytes: value.AppendTime(dst, clock, value.Timestamp)}
	}
	return value.Value{Kind: value.Instant, Bytes: value.AppendTime(dst, instant, value.Instant)}
}

// toZone is the inverse of fromZone. When the clocks go back, two instants have the same local time, and it reports
// false for the one that fromZone does not give.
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
	clock := wallClock(instant, zone)
	v.Bytes = value.AppendTime(nil, clock, value.Timestamp)
	return v, instantAt(clock, zone).Equal(instant)
}

// wallClock returns a zone's local time at an instant, as a time in UTC with the same date and clock reading.
func wallClock(instant time.Time, zone *time.Location) time.Time {
	_, offset := instant.In(zone).Zone()
	return instant.UTC().Add(time.Duration(offset) * time.Second)
}

// instantAt is the inverse of wallClock.
func instantAt(clock time.Time, zone *time.Location) time.Time {
	year, month, day := clock.Date()
	hour, minute, second := clock.Clock()
	return time.Date(year, month, day, hour, minute, second, clock.Nanosecond(), zone)
}
