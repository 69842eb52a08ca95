//go:build trino

package trino_test

import (
	"testing"
	"time"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// filtersInTheTimeZone reads one instant under two time zones. The default is UTC, though the server's is +09:00.
func (c *cluster) filtersInTheTimeZone(t *testing.T) {
	c.exec(t, "CREATE TABLE zoned AS SELECT 1 id, TIMESTAMP '2024-01-10 12:00:00 +02:00' paid")
	c.exec(t, "CREATE TABLE zoned2 AS SELECT * FROM zoned")
	berlin, err := time.LoadLocation("Europe/Berlin")
	must(t, err)
	input := func(table string, zone *time.Location, clock string) reconcile.Input {
		db := openConnection(t, dataset.Connection{URL: c.url("memory/default"), Zone: zone})
		return reconcile.Input{Dataset: db.Table("", table), Where: "paid = TIMESTAMP '2024-01-10 " + clock + "'"}
	}
	pair := reconcile.Pair{Key: []string{"id"}, Source: input("zoned", berlin, "11:00")}
	pair.Target = input("zoned2", nil, "10:00")
	wantCounts(t, run(t, pair), 1, 0, 0, 0)

	// A table with no filter can be read in the other side's session.
	pair.Source.Where = ""
	wantCounts(t, bothWays(t, pair), 1, 0, 0, 0)
}
