package dialects_test

import (
	"testing"

	"github.com/reconcile/reconcile/dialects"
	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
)

// BenchmarkFill appends 200,000 rows from PostgreSQL to an empty table of each engine.
func BenchmarkFill(b *testing.B) {
	const rows = 200_000
	source := dialecttest.New(b, dialecttest.Postgres)
	source.Exec(
		`CREATE TABLE t AS SELECT i::bigint AS id, i % 9973 AS customer,
		('status ' || i % 5)::varchar(12) AS status, (i / 7.0)::numeric(12,2) AS total,
		i / 8::float8 AS weight, i % 2 = 0 AS paid, date '2020-01-01' + i % 999 AS day,
		timestamp '2020-01-01' + i * interval '1.5 s' AS at, md5(i::text) AS note
		FROM generate_series(1, 200000) i; ALTER TABLE t ADD PRIMARY KEY (id); ANALYZE t`,
	)
	open := func(url, name string) reconcile.Input {
		database, err := dialects.OpenDatabase(reconcile.Connection{URL: url})
		if err != nil {
			b.Fatal(err)
		}
		b.Cleanup(func() { _ = database.Close() })
		return reconcile.Input{Dataset: database.Table("", name)}
	}
	for _, engine := range dialecttest.Engines {
		b.Run(string(engine), func(b *testing.B) {
			target := dialecttest.New(b, engine)
			for b.Loop() {
				pair := reconcile.Pair{
					Source: open(source.URL, "t"),
					Target: open(target.URL, newName()),
					Write:  &reconcile.WriteOptions{},
				}
				result := reconcile.Run(b.Context(), []reconcile.Pair{pair}, reconcile.Tuning{})
				result.Close()
				if result.Pairs[0].Writes.Inserted != rows {
					b.Fatal(written(result.Pairs[0]))
				}
			}
		})
	}
}
