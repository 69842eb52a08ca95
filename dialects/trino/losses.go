package trino

import (
	"fmt"
	"slices"
	"strings"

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
	{[]string{"postgresql", "mysql"}, []string{"json"}, "rounds JSON numbers with decimals to 17 digits"},
}

func lossWarnings(connector, catalog string, relation *sqltable.Relation) (warnings []string) {
	for _, loss := range losses {
		var names []string
		for _, c := range relation.Columns {
			if slices.Contains(loss.connectors, connector) && slices.Contains(loss.types, c.Base) {
				names = append(names, c.Name)
			}
		}
		if len(names) > 0 {
			warnings = append(warnings, fmt.Sprintf("%s.%s.%s (%s): Trino's %s connector %s, which can hide a difference; a direct connection reads them exactly",
				catalog, relation.Schema, relation.Name, strings.Join(names, ", "), connector, loss.effect))
		}
	}
	return warnings
}
