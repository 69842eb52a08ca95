package sqltable_test

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/reconcile/reconcile/dialects"
	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

func TestFilterIsOneCondition(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		fill(db, "t", "varchar(9)", "'a'", "';)?'")
		table, sel := connect(t, db).Table("", "t"), pair
		for _, sel.Where = range []string{
			"1 = 0) OR (1 = 1", "1 = 1); DELETE FROM t; SELECT (1", "1 = 1; DELETE FROM t", "1 = 1) /*",
			"1 = 1 /*", "1 = 1 LIMIT 1",
			"1 = 1) UNION SELECT 1 FROM t WHERE (1 = 1", "1 = 1); COMMIT; DROP TABLE t; --",
		} {
			_, err := scan(t, table, sel)
			wantError(t, err, "one SQL condition")
		}
		sel.Where = "v = ';)?' -- the odd one"
		wantRows(t, table, sel, "1|;)?")
		wantRows(t, table, pair, "0|a", "1|;)?")
	})
}

func TestUnknownColumnIsNotReportedAsMalformed(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		fill(db, "t", "int", "1")
		tables, sel := connect(t, db), pair
		sel.Where = "misspelt = 1"
		_, filterErr := scan(t, tables.Table("", "t"), sel)
		_, queryErr := tables.Query("SELECT misspelt FROM t").Describe(t.Context())
		for _, err := range []error{filterErr, queryErr} {
			wantError(t, err, "misspelt")
			if err != nil && strings.Contains(err.Error(), "must be one") {
				t.Errorf("error = %v, which blames the statement's form", err)
			}
		}
	})
}

func TestQueryIsOneSelect(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		fill(db, "t", "decimal(5,2)", "1.25")
		tables := connect(t, db)
		for _, query := range []string{
			"DELETE FROM t", "SELECT * FROM t; DELETE FROM t", "TRUNCATE t", "SELECT * FROM t) a, (SELECT 1",
			"WITH d AS (DELETE FROM t RETURNING *) SELECT * FROM d",
		} {
			_, err := tables.Query(query).Describe(t.Context())
			wantError(t, err, "one SELECT")
		}
		wantRows(t, tables.Query("SELECT id, v FROM t -- all\n;"), pair, "0|1.25")
	})
}

func TestAbsentTable(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		fill(db, "orders", "int", "1")
		table := connect(t, db).Table("", "ordres")
		_, err := table.Describe(t.Context())
		wantError(t, err, `did you mean "orders"`)
		if !errors.Is(err, dataset.ErrAbsent) {
			t.Errorf("%v does not wrap ErrAbsent", err)
		}
		fill(db, "ordres", "int", "2")
		wantRows(t, table, pair, "0|2")
	})
}

func TestZone(t *testing.T) {
	t.Parallel()
	berlin, err := time.LoadLocation("Europe/Berlin")
	must(t, err)
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		zoneless := map[bool]string{true: "timestamp", false: "datetime"}[db.Engine == dialecttest.Postgres]
		// The clocks skipped the second, and showed the fourth twice.
		fill(
			db,
			"t",
			zoneless+" UNIQUE",
			"'2024-03-31 01:30:00'",
			"'2024-03-31 02:30:00'",
			"'2024-03-31 03:30:00'",
			"'2024-10-27 02:30:00'",
		)
		table := open(t, dataset.Connection{URL: db.URL, Zone: berlin}).Table("", "t")
		wantRows(
			t,
			table,
			pair,
			"0|2024-03-31T00:30:00Z",
			"1|2024-03-31 02:30:00",
			"2|2024-03-31T01:30:00Z",
			"3|2024-10-27T01:30:00Z",
		)
		if schema, err := table.Describe(t.Context()); err != nil || schema.Columns[1].Type.Kind != value.Instant {
			t.Errorf("Describe = %+v, %v", schema, err)
		}
		if db.Engine == dialecttest.SQLite {
			return
		}
		byTime := dataset.Selection{Columns: pair.Columns, Key: []int{1}}
		wantPartition(t, table, byTime, 1, 1, 1)
		wantFound(t, table, byTime)
		inUTC := connect(t, db).Table("", "t")
		if !split(t, table, table, pair).Digests || split(t, table, inUTC, pair).Digests ||
			split(t, table, inUTC, byTime).Readers[0] != nil {
			t.Error("digests and ranges must be shared within one zone only")
		}
	})
}

func TestMalformedURLIsNotShown(t *testing.T) {
	t.Parallel()
	for _, scheme := range []string{"postgres", "mysql"} {
		for _, password := range []string{
			"s3cr^et", "s3cr%et", "s3cr#et", "s3cr/et", "s3cr?et",
			"12/s3cr", "12?s3cr", "12#s3cr", "a@b/s3cr", "a@b?s3cr",
		} {
			_, err := dialects.OpenDatabase(dataset.Connection{URL: scheme + "://app:" + password + "@127.0.0.1/shop"})
			wantError(t, err, "malformed")
		}
		db := open(t, dataset.Connection{URL: scheme + "://app:s3@cret@127.0.0.1:1/shop?timeout=1s", Password: "other"})
		if want := scheme + "://app@127.0.0.1:1/shop"; db.String() != want {
			t.Errorf("shown as %s, want %s", db, want)
		}
	}
}
