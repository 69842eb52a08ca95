package dialects_test

import (
	"context"
	"strings"
	"sync"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile"
)

func TestEachRowBelongsToOneTable(t *testing.T) {
	t.Parallel()
	source, target := dialecttest.New(t, dialecttest.Postgres), dialecttest.New(t, dialecttest.Postgres)
	const tables = "CREATE TABLE city (id int primary key, v int); CREATE TABLE capital (state text, " +
		"primary key (id)) INHERITS (city);"
	source.Exec(tables + "INSERT INTO city VALUES (1,1),(2,2); INSERT INTO capital VALUES (2,2,'a'),(3,3,'b')")
	target.Exec(tables + "INSERT INTO city VALUES (2,0),(3,0); INSERT INTO capital VALUES (2,7,'a'),(4,4,'c')")
	all := func(db *dialecttest.DB) string {
		return contents(db, "(SELECT tableoid::regclass, * FROM city) c") + contents(db, "capital")
	}
	before := all(target)
	got, result := runTables(t, source, target, mirror(t), "capital", "city")
	if each := "repaired: 1 inserted, 1 updated, 1 deleted"; got != each+"; "+each || all(target) != all(source) {
		t.Fatalf("%s\n%s", got, all(target))
	}
	undo(t, target, result.Pairs[0])
	if all(target) != before {
		t.Fatalf("after the undo: %s", all(target))
	}

	// A table that is named by itself shows what SELECT does, but an undo could not put a child's row back.
	source.Exec("TRUNCATE city")
	target.Exec("DELETE FROM ONLY city WHERE id = 2")
	named := run(t, pairOf(t, source, "city", target, "city", mirror(t)), reconcile.Tuning{})
	wantWritten(t, named, "drift: 1 deleted, 2 rejected")
	wantContents(t, target, "capital", "2|7|a 4|4|c")
}

func TestTablesThatDivideTheirRowsDifferently(t *testing.T) {
	t.Parallel()
	const rows = "; INSERT INTO m VALUES (11); INSERT INTO m1 VALUES (1)"
	layouts := map[string]string{
		"inherited": "CREATE TABLE m (id int primary key); CREATE TABLE m1 (primary key (id)) INHERITS (m)" + rows,
		"separate":  "CREATE TABLE m (id int primary key); CREATE TABLE m1 (id int primary key)" + rows,
		"other child": `CREATE TABLE m (id int primary key); CREATE TABLE m9 () INHERITS (m);
			INSERT INTO m VALUES (1),(11)`,
		"flat": "CREATE TABLE m (id int primary key); INSERT INTO m VALUES (1),(11)",
		"partitioned": `CREATE TABLE m (id int primary key) PARTITION BY RANGE (id);
			CREATE TABLE m1 PARTITION OF m FOR VALUES FROM (0) TO (10); CREATE TABLE m2 PARTITION OF m DEFAULT` + rows,
	}
	databases := map[string]*dialecttest.DB{}
	for name, definition := range layouts {
		databases[name] = dialecttest.New(t, dialecttest.Postgres)
		databases[name].Exec(definition)
	}
	for _, c := range []struct{ source, target, tables, want string }{
		{"inherited", "partitioned", "m m1", "error"},
		{"partitioned", "inherited", "m m1", "error"},
		{"partitioned", "inherited", "m", "error"},
		{"separate", "partitioned", "m m1", "error"},
		{"inherited", "flat", "m m1", "error"},
		{"inherited", "flat", "m", "error"},
		{"flat", "inherited", "m", "error"},
		{"inherited", "other child", "m m1", "error"},
		{"other child", "inherited", "m", "error"},
		{"inherited", "separate", "m m1", "equal"},
		{"partitioned", "flat", "m", "equal"},
	} {
		target := databases[c.target]
		before := contents(target, "m")
		got, result := runTables(t, databases[c.source], target, mirror(t), strings.Fields(c.tables)...)
		for _, pair := range result.Pairs {
			if string(pair.Status) != c.want || pair.Err != nil && !strings.Contains(pair.Error, "by itself (#m)") {
				t.Errorf("%+v: %s", c, got)
			}
		}
		wantContents(t, target, "m", before)
	}
}

func TestNotNullThatAChildHasDropped(t *testing.T) {
	const child = "CREATE TABLE {t}_child () INHERITS ({t}); ALTER TABLE {t}_child ALTER id DROP NOT NULL, " +
		"ALTER v DROP NOT NULL;"
	withRows := func(rows string) table {
		return table{on: pg, columns: id + "v text not null", after: child + "INSERT INTO {t}_child VALUES " + rows}
	}
	runScenarios(t, []scenario{
		{
			name:   "values",
			source: withRows("(1,'x'),(2,NULL)"),
			target: withRows("(1,NULL),(2,'x')"),
			want:   "0 equal, changed [1 2]",
		},
		{
			name:   "keys",
			source: withRows("(1,'x'),(NULL,'a')"),
			target: withRows("(1,'x')"),
			want:   "1 equal, missing [NULL]",
		},
	})
}

// alteredOnce is a table that is altered after it has been described, and before any row is read.
type alteredOnce struct {
	*sqltable.Table
	alter func()
}

func (a alteredOnce) Describe(ctx context.Context) (reconcile.Schema, error) {
	defer a.alter()
	return a.Table.Describe(ctx)
}

func TestATableThatIsAlteredDuringARun(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		alterations := map[string]string{"ALTER TABLE s ADD w int": "2 equal"}
		switch db.Engine {
		case dialecttest.Postgres:
			alterations["ALTER TABLE s ALTER v TYPE numeric USING v + 0.25"] = "0 equal, changed [1 2]"
			const addNull = "ALTER TABLE s ALTER k DROP NOT NULL; INSERT INTO s VALUES (NULL, 3)"
			alterations[addNull] = "2 equal, missing [NULL]"
			alterations[`CREATE TABLE child () INHERITS (s); ALTER TABLE child ALTER k DROP NOT NULL;
				INSERT INTO child VALUES (NULL, 3)`] = "2 equal, missing [NULL]"
			alterations[`DROP TABLE s; CREATE TABLE s (k int not null unique, v numeric);
				INSERT INTO s VALUES (1, 1.25), (2, 2)`] = "1 equal, changed [1]"
		case dialecttest.MariaDB, dialecttest.MySQL:
			alterations["ALTER TABLE s MODIFY k int NULL; INSERT INTO s VALUES (NULL, 3)"] = "2 equal, missing [NULL]"
		}
		for alteration, want := range alterations {
			db.Exec("DROP TABLE IF EXISTS child")
			for _, name := range []string{"s", "t"} {
				db.Exec("DROP TABLE IF EXISTS "+name, "CREATE TABLE "+name+" (k int not null unique, v int)",
					"INSERT INTO "+name+" VALUES (1,1),(2,2)")
			}
			pair := pairOf(t, db, "s", db, "t", nil)
			pair.Key = []string{"k"}
			pair.Source.Dataset = alteredOnce{
				pair.Source.Dataset.(*sqltable.Table),
				sync.OnceFunc(func() { db.Exec(alteration) }),
			}
			result := run(t, pair, reconcile.Tuning{})
			if got := outcome(t, result); got != want || result.Status != reconcile.StatusDrift {
				t.Errorf("%s: %s, %s", alteration, result.Status, got)
			}
		}
	})
}

func TestAGeneratedInvisibleKeyIsNotData(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.MySQL)
	if db.Before(dialecttest.MySQL, 8) {
		t.Skip("the server generates no keys")
	}
	db.Exec(`SET sql_generate_invisible_primary_key = ON; CREATE TABLE s (k int, v int); CREATE TABLE t (k int, v int);
		SET sql_generate_invisible_primary_key = OFF; INSERT INTO s VALUES (1,1),(2,2);
			INSERT INTO t VALUES (3,3),(2,2)`)
	pair := pairOf(t, db, "s", db, "t", nil)
	everyWay(t, pair, reconcile.Scan, "1 equal, missing [1], extra [3]")
	pair.Key, pair.Write = []string{"k"}, mirror(t)
	result := run(t, pair, reconcile.Tuning{})
	wantWritten(t, result, "repaired: 1 inserted, 1 deleted")
	undo(t, db, result)
	wantContents(t, db, "(SELECT my_row_id, k, v FROM t) AS whole", "1|3|3 2|2|2")
}
