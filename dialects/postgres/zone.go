package postgres

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/lib/pq"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

var (
	_ sqltable.Zoner            = dialect{}
	_ sqltable.LocalTimePrinter = dialect{}
)

// ZoneName takes the server's zone to be the one that the session began with, so a setting for
// the role or the database counts.
func (dialect) ZoneName(ctx context.Context, s *sqltable.Session, zone *time.Location) (string, bool, error) {
	if zone != nil {
		return zone.String(), true, nil
	}
	var names []string
	if err := s.Select(ctx, &names, "SET LOCAL TimeZone TO DEFAULT; SELECT current_setting('TimeZone')"); err != nil {
		return "", false, err
	}
	return names[0], true, nil
}

func (dialect) SetZone(name string) string {
	return "SET LOCAL TimeZone = " + pq.QuoteLiteral(cmp.Or(name, "UTC"))
}

func (dialect) Offset(at time.Time) string {
	return fmt.Sprintf("extract(timezone FROM to_timestamp(%d))::int", at.Unix())
}

// Localize prints each value between two changes of the zone, since a range, an array or a
// composite of instants has no other way to be printed in UTC. An array's elements are evaluated in order.
func (dialect) Localize(c *sqltable.Column, zone string) {
	c.Read = fmt.Sprintf(
		"(ARRAY[set_config('TimeZone', 'UTC', true), CASE num_nulls(%[1]s) WHEN 0 THEN concat(%[1]s) END, "+
			"set_config('TimeZone', %[2]s, true)])[2]",
		c.Quoted,
		pq.QuoteLiteral(zone),
	)
	c.Renderings = slices.Clone(c.Renderings)
	for i := range c.Renderings {
		c.Renderings[i].SQL = c.Read
	}
}

// FromUTC has nothing to do, as literals carry their offset.
func (dialect) FromUTC(expression string) string { return expression }

// LocalTime finds an instant's span by a binary search. A NULL in the array of offsets would make it slow to index.
func (dialect) LocalTime(c *sqltable.Column, spans []sqltable.ZoneSpan) string {
	const noOffset = 99999
	starts := sqltable.List(spans, func(s sqltable.ZoneSpan) string { return s.Start.UTC().Format(time.RFC3339) })
	offsets := sqltable.List(spans, func(s sqltable.ZoneSpan) string {
		return strconv.Itoa(*cmp.Or(s.Offset, new(noOffset)))
	})
	offset := fmt.Sprintf("nullif(('{%s}'::int[])[width_bucket(%s::timestamptz, '{%s}'::timestamptz[])], %d)",
		offsets, c.Quoted, starts, noOffset)
	return fmt.Sprintf("coalesce(((%[1]s AT TIME ZONE 'UTC') + %s * interval '1 second')::text, '?' || %[1]s)",
		c.Quoted, offset)
}
