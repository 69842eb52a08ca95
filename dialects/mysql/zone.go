package mysql

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

var _ sqltable.Zoner = dialect{}

// epoch is the time from which UNIX_TIMESTAMP counts.
const epoch = "TIMESTAMP'1970-01-01 00:00:00'"

// ZoneName asks whether the server knows a name, which it does only once its time zone tables have been loaded.
func (dialect) ZoneName(
	ctx context.Context,
	s *sqltable.Session,
	zone *time.Location,
) (name string, known bool, err error) {
	if zone == nil {
		err = s.Conn.GetContext(ctx, &name, "SELECT @@global.time_zone")
		return name, true, err
	}
	err = s.Conn.GetContext(ctx, &known,
		"SELECT CONVERT_TZ('2020-01-01', '+00:00', "+quoteText(zone.String())+") IS NOT NULL")
	if known {
		return zone.String(), true, err
	}
	return time.Now().In(zone).Format("-07:00"), false, err
}

func (dialect) SetZone(name string) string {
	return "SET time_zone = " + quoteText(cmp.Or(name, "+00:00"))
}

func (dialect) Offset(at time.Time) string {
	return fmt.Sprintf("TIMESTAMPDIFF(SECOND, %[1]s, FROM_UNIXTIME(%[2]d)) - %[2]d", epoch, at.Unix())
}

// Localize reads a TIMESTAMP by its stored seconds, since two instants show the same
// local time when the clocks go back. For the same reason no literal finds or bounds one.
func (d dialect) Localize(c *sqltable.Column, _ string) {
	c.Read = fmt.Sprintf("IF(%[1]s + 0 = 0, CAST(%[1]s AS CHAR), CAST(CAST(%[2]s + INTERVAL UNIX_TIMESTAMP(%[1]s) "+
		"SECOND AS DATETIME(%[3]d)) AS CHAR))", c.Quoted, epoch, c.Type.Scale)
	c.Renderings, c.Orders, c.Findable = d.renderings(c), nil, false
}

func (dialect) FromUTC(expression string) string {
	return "CONVERT_TZ(" + expression + ", '+00:00', @@session.time_zone)"
}
