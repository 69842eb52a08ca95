package sqltable_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// cutUp returns the ranges between all of a reader's boundaries.
func cutUp(t *testing.T, r dataset.RangeReader, step, n int) []dataset.Range {
	t.Helper()
	ranges := []dataset.Range{{}}
	for {
		cuts, err := r.Boundaries(t.Context(), ranges[len(ranges)-1].From, step, n)
		must(t, err)
		if len(cuts) == 0 {
			return ranges
		}
		for _, cut := range cuts {
			ranges[len(ranges)-1].To = cut
			ranges = append(ranges, dataset.Range{From: cut})
		}
	}
}

// wantPartition checks that ranges of about step rows hold each row once, by their rows and by their digests.
func wantPartition(t *testing.T, table dataset.Dataset, sel dataset.Selection, step, least, most int) {
	t.Helper()
	s := split(t, table, table, sel)
	if s.Readers[0] == nil {
		t.Fatal(s.Why)
	}
	r := s.Readers[0]
	ranges := cutUp(t, r, step, 5)
	digests, err := r.Digests(t.Context(), ranges, step)
	must(t, err)
	var fetched []string
	for i, keys := range append(ranges, dataset.Range{Nulls: true}) {
		rows, err := gather(func(sink dataset.Sink) error { return r.Fetch(t.Context(), []dataset.Range{keys}, sink) })
		must(t, err)
		fetched = append(fetched, rows...)
		if i < len(ranges)-1 && len(rows) < least || len(rows) > most && !keys.Nulls {
			t.Errorf("range %d holds %q", i, rows)
		}
		if s.Digests && !keys.Nulls && (digests[i].Rows != int64(len(rows)) || digests[i].Sum == "") {
			t.Errorf("range %d holds %d rows, and its digest is %+v", i, len(rows), digests[i])
		}
	}
	slices.Sort(fetched)
	wantRows(t, table, sel, fetched...)
}

// wantFound checks that a lookup finds each row by its own key, once.
func wantFound(t *testing.T, table dataset.Dataset, sel dataset.Selection) {
	t.Helper()
	if can, err := table.(dataset.Finder).CanFind(t.Context(), sel); !can {
		t.Fatalf("CanFind = false, %v", err)
	}
	var keys []value.Cells
	must(t, table.Scan(t.Context(), sel, func(row value.Cells) error {
		keys = append(keys, row.Pick(nil, sel.Key))
		return nil
	}))
	found, err := gather(
		func(sink dataset.Sink) error { return table.(dataset.Finder).Find(t.Context(), sel, keys, sink) },
	)
	must(t, err)
	wantRows(t, table, sel, found...)
}

var (
	words   = []string{"'a-z'", "'ab'", "'A1'", "'_q'", "'b'", "''", "'it''s'", "'é'", "'10'", "'9'"}
	numbers = []string{"-1", "0", "1", "9", "10", "9007199254740993", "9007199254740992", "NULL"}
	keysOf  = map[dialecttest.Engine][]column{
		dialecttest.Postgres: {
			of(
				"bigint",
				numbers...),
			of("numeric", append(numbers, "1.5", "'NaN'")...),
			of("text", append(words, `'a\b'`)...),
			of(
				`varchar(4) COLLATE "en-x-icu"`,
				words...),
			of("char(5)", words...),
			of("mood", "'sad'", "'ok'", "'glad'"),
			of(
				"date",
				"'0044-03-15 BC'",
				"'2024-02-29'",
				"'10000-01-01'",
				"'infinity'",
				"'-infinity'",
			),
			of("timestamptz", times...),
			of(
				"bytea",
				`'\x00'`,
				`'\x'`,
				`'\x5c'`,
				`'\xff'`,
			),
			of("uuid", "gen_random_uuid()", "gen_random_uuid()", "gen_random_uuid()"),
			of("time", "'00:00'", "'24:00'", "'10:00:00.5'"),
			of("boolean", "true", "false"),
		},
		dialecttest.MariaDB: mysqlKeys, dialecttest.MySQL: mysqlKeys,
		dialecttest.SQLite: {of("bigint", append(numbers, "1.5", "1e300", "9e999")...)},
	}
	mysqlKeys = []column{
		of("bigint", numbers...),
		of("bigint unsigned", "0", "18446744073709551615", "18446744073709551614", "5"),
		of("decimal(38,10)", "5000000000000.0000000001", "5000000000000.0000000002", "5000000000000.0000000003", "-1"),
		of(
			"varchar(4)",
			append(words, `'a\\b'`, "'😀'")...),
		of("char(5) CHARSET latin1", words...),
		of("varchar(4) CHARSET ascii", words[:7]...),
		of(
			"varchar(4) CHARSET utf16 COLLATE utf16_bin",
			words...),
		of("datetime(3)", times...),
		of("timestamp(6) NULL", times...),
		of(
			"time",
			"'-00:00:01'",
			"'24:00:00'",
			"'10:00:00'",
		),
		of("time(6)", "'10:00:00'", "'10:00:00.000001'", "'-24:00:00.5'"),
		of(
			"date",
			"'2024-01-10'",
			"'0001-01-01'",
			"'9999-12-31'",
		),
		of("varbinary(3)", "X'00'", "X''", "X'0000'", "X'20'", "X'FF'"),
		of("time(1)", "'-838:00:00'", "'100:00:00'", "'10:00:00.5'"),
	}
)

func TestEveryKeyIsCutAndFound(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		if db.Engine == dialecttest.Postgres {
			db.Exec("CREATE TYPE mood AS ENUM ('sad', 'ok', 'glad')")
		}
		tables := connect(t, db)
		for i, c := range keysOf[db.Engine] {
			t.Run(c.sqlType, func(t *testing.T) {
				single, double := fmt.Sprint("s", i), fmt.Sprint("d", i)
				fill(db.For(t), single, c.sqlType+" UNIQUE", c.values...)
				db.For(
					t,
				).Exec(
					fmt.Sprintf(
						"CREATE TABLE %[1]s AS SELECT a.id, b.v FROM %[2]s a, %[2]s b WHERE a.id < 3; "+
							"CREATE UNIQUE INDEX i%[1]s ON %[1]s (v, id)",
						double,
						single,
					),
				)
				for name, key := range map[string][]int{single: {1}, double: {0, 1}} {
					sel := dataset.Selection{Columns: pair.Columns, Key: key}
					wantPartition(t, tables.Table("", name), sel, 1, 1, 1)
					wantPartition(t, tables.Table("", name), sel, 2, 2, 2)
					wantFound(t, tables.Table("", name), sel)
				}
			})
		}
	})
}

func TestIntegerKeysWithGaps(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		db.Load("t", dialecttest.Numbered(400, "v"))
		db.Exec(
			"DELETE FROM t WHERE id % 7 = 0 OR id BETWEEN 150 AND 170; " +
				"INSERT INTO t VALUES (9000000000000000000, 'far')",
		)
		table := connect(t, db).Table("", "t")
		wantPartition(t, table, pair, 10, 0, 20)
		filtered := pair
		filtered.Where = "id % 3 = 0 -- a comment"
		wantPartition(t, table, filtered, 10, 10, 10)
	})
}

func TestKeysThatOnlyALookupServes(t *testing.T) {
	t.Parallel()
	sel := dataset.Selection{Columns: pair.Columns, Key: []int{1}}
	cases := map[dialecttest.Engine][]column{
		dialecttest.MySQL:   {of("enum('z','a')", "'z'", "'a'"), of("year", "2001", "0")},
		dialecttest.MariaDB: {of("enum('z','a')", "'z'", "'a'"), of("uuid", "uuid()", "uuid()")},
		dialecttest.SQLite: {
			of("text", "'a'", "X'62'", "X'FF'", "'a' || char(0) || 'b'"), of("blob", "X'61'", "'b'", "7"),
		},
	}
	for engine, columns := range cases {
		db := dialecttest.New(t, engine)
		for i, c := range columns {
			fill(db, fmt.Sprint("t", i), c.sqlType+" UNIQUE", c.values...)
			table := connect(t, db).Table("", fmt.Sprint("t", i))
			if s := split(t, table, table, sel); s.Readers[0] != nil || !strings.Contains(s.Why, "order v alike") {
				t.Errorf("%s %s: Split = %+v", engine, c.sqlType, s)
			}
			wantFound(t, table, sel)
		}
	}
}

func TestStrayValuesInAnIntegerKeyAreFound(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.SQLite)
	fill(db, "t", "int UNIQUE", "1", "'one'", "X'31'")
	wantFound(t, connect(t, db).Table("", "t"), dataset.Selection{Columns: pair.Columns, Key: []int{1}})
}

func TestManyKeysAreFoundOnce(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		// Under a case-blind collation, the statements for the first and the last rows find each other's.
		db.Load("n", dialecttest.Numbered(1100, "v"))
		db.Exec(`CREATE TABLE t (id int, v varchar(20)); CREATE INDEX i ON t (v, id);
			INSERT INTO t SELECT id, v FROM n; INSERT INTO t SELECT id, upper(v) FROM n`)
		wantFound(t, connect(t, db).Table("", "t"), dataset.Selection{Columns: pair.Columns, Key: []int{1, 0}})
	})
}

func TestBoundsBeyondTheColumnsRange(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Servers, func(t *testing.T, db *dialecttest.DB) {
		unsigned := map[bool]string{false: "int unsigned", true: "int"}[db.Engine == dialecttest.Postgres]
		for i, c := range []struct {
			column
			kind      value.Kind
			low, high string
		}{
			{of("smallint", "-32768", "32767"), value.Number, "-32769", "9000000000000000000"},
			{of(unsigned, "0", "1"), value.Number, "-1", "4294967296"},
			{
				of("timestamp NULL", "'1970-01-01 00:00:01'", "'2038-01-19 03:14:07'"),
				value.Timestamp, "1960-01-01 00:00:00", "2200-01-01 00:00:00",
			},
		} {
			fill(db, fmt.Sprint("t", i), c.sqlType+" UNIQUE", c.values...)
			table := connect(t, db).Table("", fmt.Sprint("t", i))
			r := split(t, table, table, dataset.Selection{Columns: pair.Columns, Key: []int{1}}).Readers[0]
			low, high := value.Row(value.Of(c.kind, c.low)), value.Row(value.Of(c.kind, c.high))
			d, err := r.Digests(
				t.Context(),
				[]dataset.Range{{To: low}, {From: low, To: high}, {From: high}, {From: low}, {To: high}},
				2,
			)
			must(t, err)
			if got := fmt.Sprint(d[0].Rows, d[1].Rows, d[2].Rows, d[3].Rows, d[4].Rows); got != "0 2 0 2 2" {
				t.Errorf("%s: the ranges hold %s rows", c.sqlType, got)
			}
		}
	})
}

func TestBoundThatTheColumnCannotHold(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Servers, func(t *testing.T, db *dialecttest.DB) {
		fill(db, "t", "int", "1")
		table := connect(t, db).Table("", "t")
		bound := value.Row(value.Of(value.Number, "1.5"))
		err := split(t, table, table, pair).Readers[0].Fetch(t.Context(), []dataset.Range{{To: bound}}, nil)
		if !errors.Is(err, dataset.ErrBound) {
			t.Errorf("error = %v", err)
		}
	})
}
