package trino

import (
	"fmt"
	"slices"
	"strings"
)

// The names of the connectors whose losses are known.
const (
	mariaDB    = "mariadb"
	mySQL      = "mysql"
	postgreSQL = "postgresql"
)

// losses lists the remote types whose values a connector changes without an error.
var losses = []struct {
	connectors, remoteTypes []string
	effect                  string
	// applies narrows the entry. Nil means always.
	applies func(dialect, scannedColumn) bool
}{
	{[]string{mariaDB, mySQL}, []string{"float"}, "rounds FLOAT to 6 digits", nil},
	{[]string{mariaDB, mySQL}, []string{"year"}, "turns YEAR into a date", nil},
	{[]string{mariaDB, mySQL}, []string{"bit"}, "turns BIT into a boolean or text", nil},
	{[]string{mariaDB}, []string{"date", "datetime"}, "reads zero dates as NULL", keepsZeroDates},
	{[]string{mariaDB}, []string{"timestamp"}, "reads TIMESTAMP without its time zone", nil},
	{[]string{mySQL}, []string{"timestamp"}, "reads TIMESTAMP as an ambiguous local time", hasClockChanges},
	{[]string{mariaDB}, []string{"time"}, "wraps TIME into one day", nil},
	{[]string{mariaDB}, spatialTypes, "replaces bytes of spatial values", isConvertedToText},
	{[]string{postgreSQL}, []string{"time", "_time"}, "reads 24:00:00 as the last time before it", isParsed},
	{[]string{mySQL, postgreSQL}, []string{"json", "jsonb", "_json", "_jsonb"}, "rounds JSON numbers", isParsed},
}

var spatialTypes = []string{
	"geometry", "point", "linestring", "polygon", "multipoint", "multilinestring", "multipolygon", "geometrycollection",
}

func keepsZeroDates(d dialect, _ scannedColumn) bool { return !d.zeroDatesNull }

func isConvertedToText(_ dialect, c scannedColumn) bool { return c.trinoType.base == "varchar" }

func isParsed(d dialect, c scannedColumn) bool { return !isConvertedToText(d, c) }

// hasClockChanges reports whether the server's time zone is a region, as opposed to a fixed offset.
func hasClockChanges(d dialect, _ scannedColumn) bool {
	zone := d.cluster.serverZone
	return strings.Contains(zone, "/") && !strings.HasPrefix(zone, "Etc/")
}

// loss says how the connector changes a column's values. It is empty if no change is known.
func (d dialect) loss(c scannedColumn) string {
	for _, l := range losses {
		listed := slices.Contains(l.connectors, c.connector) && slices.Contains(l.remoteTypes, c.remoteType)
		if listed && (l.applies == nil || l.applies(d, c)) {
			return fmt.Sprintf("Trino's %s connector %s", c.connector, l.effect)
		}
	}
	return ""
}

// lossInView is loss for a column that may be read by a Trino view, where session properties do not apply.
func (d dialect) lossInView(c scannedColumn) string {
	const maxDigits = 38
	widest := c.trinoType.base == "decimal" && c.trinoType.number(0) == maxDigits
	if widest && d.cluster.roundsDecimals[c.catalog] {
		return fmt.Sprintf("the catalog %s is configured to round wide decimals", c.catalog)
	}
	return d.loss(c)
}
