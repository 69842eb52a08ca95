package trino

import (
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

// losses lists where a connector gives different stored values as one, with no
// error and no session property to stop it.
var losses = []struct {
	connectors, types []string
	effect            string
}{
	{[]string{"mariadb", "mysql"}, []string{"real"}, "rounds FLOAT to 6 digits"},
	{[]string{"mariadb"}, []string{"date", "timestamp"}, "reads zero dates as NULL"},
	{[]string{"mariadb"}, []string{"time"}, "wraps times outside 00:00 to 24:00 into one day"},
	{[]string{"mysql"}, []string{"boolean"}, "reads every BIT value but 0 as true"},
	{[]string{"postgresql"}, []string{"time"}, "reads 24:00:00 as the last time before it"},
	{[]string{"postgresql"}, []string{"json"}, "rounds JSON numbers with decimals to 17 digits, and keeps the last of repeated names"},
}

// withCaveat notes what the connector loses of a column, if anything.
func withCaveat(connector string, c *sqltable.Column) *sqltable.Column {
	for _, loss := range losses {
		if slices.Contains(loss.connectors, connector) && slices.Contains(loss.types, c.Base) {
			c.Caveat = fmt.Sprintf("Trino's %s connector %s, which can hide a difference; a direct connection reads the stored values", connector, loss.effect)
		}
	}
	return c
}
