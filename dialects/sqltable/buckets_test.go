package sqltable_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

func bucket(t *testing.T, a, b dataset.Dataset, sel dataset.Selection, count int) dataset.Bucketing {
	t.Helper()
	domains := make([]value.Domain, len(sel.Columns))
	for _, side := range []dataset.Dataset{a, b} {
		schema, err := side.Describe(t.Context())
		must(t, err)
		for i, name := range sel.Columns {
			c := schema.Columns[slices.Index(dataset.ColumnNames(schema.Columns), name)]
			domains[i] = value.Common(domains[i], c.Type.Domain())
		}
	}
	bucketing, err := a.(dataset.Bucketer).Bucket(t.Context(), sel, b, sel,
		dataset.BucketOptions{Count: count, Domains: domains})
	must(t, err)
	if bucketing.Why != "" {
		t.Fatal(bucketing.Why)
	}
	return bucketing
}

const storedRows = 1200

// storedTables are ways to store the usual table, with a third column, place, that decides where a row lies.
var storedTables = []struct {
	name            string
	postgres, mysql string
}{
	{
		name:     "plain",
		postgres: "CREATE TABLE t (id int PRIMARY KEY, v text, place int)",
		mysql:    "CREATE TABLE t (id int, v text, place int PRIMARY KEY)",
	},
	{
		name: "partitioned",
		postgres: `CREATE TABLE t (id int, v text, place int) PARTITION BY RANGE (place);
			CREATE TABLE t0 PARTITION OF t FOR VALUES FROM (MINVALUE) TO (50);
			CREATE TABLE t1 (place int, v text, id int);
			ALTER TABLE t ATTACH PARTITION t1 FOR VALUES FROM (50) TO (100);
			CREATE TABLE t2 PARTITION OF t DEFAULT`,
		mysql: "CREATE TABLE t (id int, v text, place int) PARTITION BY HASH (place) PARTITIONS 7",
	},
}

func loadStored(db *dialecttest.DB, postgres, mysql string) {
	if db.Engine != dialecttest.Postgres {
		postgres = mysql
	}
	rows := make([]string, storedRows)
	for i := range rows {
		rows[i] = fmt.Sprintf("(%d, repeat('x', 60), %[1]d)", i)
	}
	db.Exec(postgres, "INSERT INTO t VALUES "+strings.Join(rows, ", "))
}

// inPieces returns options that call between after each statement.
func inPieces(helpers int, between func()) dataset.PassOptions {
	var mu sync.Mutex
	return dataset.PassOptions{
		Rows: storedRows, StatementRows: 150, Helpers: helpers,
		WithWorker: func(_ context.Context, work func() error) error { return work() },
		Hashed: func(context.Context, int64) error {
			mu.Lock()
			defer mu.Unlock()
			between()
			return nil
		},
	}
}

func TestAPassInPiecesSeesOneMoment(t *testing.T) {
	t.Parallel()
	for _, stored := range storedTables {
		t.Run(stored.name, func(t *testing.T) {
			dialecttest.Each(t, dialecttest.Servers, func(t *testing.T, db *dialecttest.DB) {
				loadStored(db, stored.postgres, stored.mysql)
				table, random := connect(t, db).Table("", "t"), rand.New(rand.NewPCG(1, 1))
				for helpers := range 3 {
					reader := bucket(t, table, table, pair, 101).Readers[0]
					want, err := reader.Digests(t.Context(), dataset.PassOptions{})
					must(t, err)
					statements := 0
					got, err := reader.Digests(t.Context(), inPieces(helpers, func() {
						statements++
						_, err := db.SQL.Exec(fmt.Sprintf("UPDATE t SET v = concat(v, 'y'), place = -1 - place "+
							"WHERE id %% 40 = %d", random.IntN(40)))
						if err != nil {
							t.Error(err)
						}
					}))
					must(t, err)
					divided := statements > 1 || db.Before(dialecttest.Postgres, 14)
					if !slices.Equal(got, want) || !divided {
						t.Errorf("with %d helpers and %d statements, the digests are those of the start: %v",
							helpers, statements, slices.Equal(got, want))
					}
				}
			})
		})
	}
}

func TestARewriteWaitsForOnePieceAndEndsThePass(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Servers, func(t *testing.T, db *dialecttest.DB) {
		if db.Before(dialecttest.Postgres, 14) {
			t.Skip("the table is read in one statement")
		}
		loadStored(db, storedTables[0].postgres, storedTables[0].mysql)
		rewrite := "ALTER TABLE t FORCE, ALGORITHM = COPY"
		if db.Engine == dialecttest.Postgres {
			rewrite = "VACUUM FULL t"
		}
		table := connect(t, db).Table("", "t")
		reader := bucket(t, table, table, pair, 101).Readers[0]
		// The rewrite would wait for ever if the snapshot held a lock between its statements.
		_, err := reader.Digests(t.Context(), inPieces(0, sync.OnceFunc(func() {
			if _, err := db.SQL.Exec(rewrite); err != nil {
				t.Error(err)
			}
		})))
		if !errors.Is(err, dataset.ErrSnapshotLost) || !errors.Is(err, dataset.ErrTransient) {
			t.Errorf("error = %v", err)
		}
	})
}

func TestBothPassesWithNoKeyShareASnapshot(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Servers, func(t *testing.T, db *dialecttest.DB) {
		loadStored(db, storedTables[0].postgres, storedTables[0].mysql)
		table, keyless := connect(t, db).Table("", "t"), dataset.Selection{Columns: pair.Columns}
		want, err := scan(t, table, keyless)
		must(t, err)
		bucketing := bucket(t, table, table, keyless, 3)
		must(t, bucketing.InSnapshots(t.Context(), func() error {
			reader, options := bucketing.Readers[0], inPieces(1, func() {})
			if _, err := reader.Digests(t.Context(), options); err != nil {
				return err
			}
			db.Exec("UPDATE t SET id = id + 5000 WHERE id < 100")
			got, err := gather(func(sink dataset.Sink) error {
				return reader.Fetch(t.Context(), options, []int{0, 1, 2}, sink)
			})
			if !slices.Equal(got, want) {
				t.Errorf("the second pass has %d rows, and not those of the first", len(got))
			}
			return err
		}))
	})
}

func TestEnginesPutAKeyInTheSameBucket(t *testing.T) {
	t.Parallel()
	pg, my := dialecttest.New(t, dialecttest.Postgres), dialecttest.New(t, dialecttest.MySQL)
	maria := dialecttest.New(t, dialecttest.MariaDB)
	const uuid = "'%08x-0000-4000-8000-00000000abcd'"
	for i, c := range []struct{ postgres, mysql, format string }{
		{"text", "varchar(40)", "'é%d'"},
		{"text", "varchar(40) CHARACTER SET latin1", "'%d@exämple.com'"},
		{"text", "varchar(40)", "'https://x/%d/index.html'"},
		{"uuid", "char(36)", uuid},
		{"numeric", "decimal(9,3)", "-%d.50"},
		{"int", "bigint", "-%d"},
		{"timestamp", "datetime(3)", "'2024-01-01 00:00:00.%03d'"},
		{"bytea", "varbinary(9)", "'k%d'"},
	} {
		rows := make([]string, 200)
		for n := range rows {
			rows[n] = fmt.Sprintf("("+c.format+", 'v')", n)
		}
		create := func(db *dialecttest.DB, keyType string) dataset.Dataset {
			name := fmt.Sprint("t", i)
			db.Exec(fmt.Sprintf("CREATE TABLE %s (id %s, v text); INSERT INTO %[1]s VALUES %[3]s",
				name, keyType, strings.Join(rows, ", ")))
			return connect(t, db).Table("", name)
		}
		a, b, m := create(pg, c.postgres), create(my, c.mysql), create(maria, c.mysql)
		for _, sides := range [][2]dataset.Dataset{{a, b}, {m, a}, {b, m}} {
			var digests [2][]dataset.BucketDigest
			for n, reader := range bucket(t, sides[0], sides[1], pair, 31).Readers {
				var err error
				digests[n], err = reader.Digests(t.Context(), dataset.PassOptions{})
				must(t, err)
			}
			crowded := slices.ContainsFunc(digests[0], func(d dataset.BucketDigest) bool { return d.Rows > 25 })
			if !slices.Equal(digests[0], digests[1]) || crowded {
				t.Errorf("%s in %s and %s:\n%v\n%v", c.format, sides[0], sides[1], digests[0], digests[1])
			}
		}
	}
}
