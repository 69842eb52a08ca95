package dialects_test

import (
	"cmp"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
)

// runTables runs the tables of one name in two databases, and returns what was written to each.
func runTables(
	t *testing.T,
	source, target *dialecttest.DB,
	write *reconcile.WriteOptions,
	names ...string,
) (string, *reconcile.Result) {
	from, to := connect(t, reconcile.Connection{URL: source.URL}), connect(t, reconcile.Connection{URL: target.URL})
	var pairs []reconcile.Pair
	for _, name := range names {
		pairs = append(pairs, reconcile.Pair{
			Source: reconcile.Input{
				Dataset: from.Table("", name),
			},
			Target:    reconcile.Input{Dataset: to.Table("", name)},
			OneOfMany: true,
			Write:     write,
		})
	}
	result := reconcile.Run(t.Context(), pairs, reconcile.Tuning{})
	t.Cleanup(result.Close)
	var lines []string
	for _, pair := range result.Pairs {
		lines = append(lines, written(pair))
	}
	return strings.Join(lines, "; "), result
}

const family = `CREATE TABLE parent (id int primary key, code int unique, v int);
	CREATE TABLE child (id int primary key, up int, code int,
		foreign key (up) references parent (id) on delete cascade,
		foreign key (code) references parent (code) on update set null);
	CREATE TABLE grandchild (id int primary key, up int, foreign key (up) references child (id))`

func TestTablesAreWrittenInTheOrderOfTheirKeys(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, target *dialecttest.DB) {
		source := dialecttest.New(t, dialecttest.SQLite)
		source.Exec(
			family,
			"INSERT INTO parent VALUES (1,1,1); INSERT INTO child VALUES (1,1,1); INSERT INTO grandchild VALUES (1,1)",
		)
		target.Exec(
			family,
			"INSERT INTO parent VALUES (2,2,2); INSERT INTO child VALUES (2,2,2); INSERT INTO grandchild VALUES (2,2)",
			"CREATE TABLE own (id int primary key); INSERT INTO own VALUES (1)",
		)
		names := []string{"child", "grandchild", "parent", "own"}
		all := func(db *dialecttest.DB) string { return contents(db, "parent, child, grandchild") }
		before, each := all(target), "repaired: 1 inserted, 1 deleted; "

		got, result := runTables(t, source, target, mirror(t), names...)
		if got != strings.Repeat(each, 3)+"drift" || all(target) != all(source) {
			t.Fatalf("%s\n%s", got, all(target))
		}
		undo(t, target, result.Pairs[0])
		if all(target) != before {
			t.Fatalf("after the undo: %s", all(target))
		}
		var text strings.Builder
		options := mirror(t)
		options.Script = &text
		runTables(t, source, target, options, names...)
		target.Apply(text.String())
		if all(target) != all(source) {
			t.Errorf("after the script: %s\n%s", all(target), &text)
		}
		wantContents(t, target, "own", "1")
	})
}

func TestNothingCascades(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, target *dialecttest.DB) {
		source := dialecttest.New(t, dialecttest.SQLite)
		source.Exec(
			family,
			"INSERT INTO parent VALUES (1,1,9),(2,9,2)",
			"PRAGMA foreign_keys = OFF; INSERT INTO grandchild VALUES (1,77)",
		)
		target.Exec(
			family,
			"INSERT INTO parent VALUES (1,1,1),(2,2,2),(3,3,3),(4,4,4)",
			"INSERT INTO child VALUES (1,1,1),(2,2,2),(3,3,NULL)",
		)
		const want = "drift: 1 updated, 1 deleted, 2 rejected; drift: 1 rejected"
		for _, dry := range []bool{true, false} {
			options := mirror(t)
			options.DryRun = dry
			if got, _ := runTables(t, source, target, options, "parent", "grandchild"); got != want {
				t.Errorf("dry run %v: %s", dry, got)
			}
		}
		wantContents(t, target, "parent", "1|1|9 2|2|2 3|3|3")
		wantContents(t, target, "child", "1|1|1 2|2|2 3|3|NULL")
	})
}

func TestAnUndoDoesNotCascade(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, target *dialecttest.DB) {
		source := dialecttest.New(t, dialecttest.SQLite)
		source.Exec(family, "INSERT INTO parent VALUES (1,1,1),(2,2,2)")
		target.Exec(family, "INSERT INTO grandchild VALUES (1,NULL)")
		_, result := runTables(t, source, target, mirror(t), "parent", "grandchild")
		target.Exec("INSERT INTO child VALUES (1,1,NULL)")
		wantUndoFails(t, target, result.Pairs[0], "a row of parent that was")
		wantContents(t, target, "parent", "1|1|1 2|2|2")
		wantContents(t, target, "child", "1|1|NULL")
	})
}

func TestTablesThatReferToEachOther(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, servers, func(t *testing.T, target *dialecttest.DB) {
		source := dialecttest.New(t, dialecttest.SQLite)
		const tables = "CREATE TABLE a (id int primary key, b int); CREATE TABLE b (id int primary key, a int)"
		source.Exec(tables, "INSERT INTO a VALUES (1,NULL),(2,1),(3,2); INSERT INTO b VALUES (1,1),(2,2),(3,3)")
		target.Exec(
			tables,
			"ALTER TABLE a ADD FOREIGN KEY (b) REFERENCES b (id); ALTER TABLE b ADD FOREIGN KEY (a) REFERENCES a (id)",
		)
		got, _ := runTables(t, source, target, &reconcile.WriteOptions{}, "a", "b")
		if got != "repaired: 3 inserted; repaired: 3 inserted" {
			t.Error(got)
		}
	})
}

// numberedKey is a way to declare a key that numbers itself.
type numberedKey struct {
	on        engines
	setUp, id string
	// next is the number that the next row must get. The default is the one after the last row written.
	next string
}

func TestSequencesMoveForwardOnly(t *testing.T) {
	t.Parallel()
	keys := []numberedKey{
		{on: pg, id: "serial"},
		{on: pg, id: "int generated always as identity"},
		{on: pg, id: "int generated by default as identity (start 99999)", next: "99999"},
		{on: maria, setUp: "CREATE SEQUENCE {t}_ids", id: "int default nextval({t}_ids)"},
		{on: my, id: "int auto_increment"},
		{on: lite, id: "integer"},
	}
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		for _, last := range []string{"7", "70000"} {
			from := table{columns: id + "v int", rows: "(1,1),(" + last + ",1)"}.create(db)
			for _, key := range keys {
				if (table{on: key.on}).suits(db.Engine) {
					key.wantNextNumber(t, db, from, cmp.Or(key.next, last+" + 1"))
				}
			}
		}
	})
}

// wantNextNumber copies a table's two rows, by a run and by a script, and checks the key of the row added after them.
func (k numberedKey) wantNextNumber(t *testing.T, db *dialecttest.DB, from, next string) {
	t.Helper()
	create := strings.TrimPrefix(k.setUp+"; CREATE TABLE {t} (id "+k.id+" primary key, v int)", "; ")
	for _, scripted := range []bool{false, true} {
		to := newName()
		db.Exec(strings.ReplaceAll(create, "{t}", to))
		pair := pairOf(t, db, from, db, to, &reconcile.WriteOptions{})
		if scripted {
			wantWritten(t, script(t, db, pair), "drift: 2 inserted")
		} else {
			wantWritten(t, run(t, pair, reconcile.Tuning{}), "repaired: 2 inserted")
		}
		db.Exec("INSERT INTO " + to + " (v) VALUES (2)")
		if len(db.Rows("SELECT 1 FROM "+to+" WHERE v = 2 AND id = "+next)) != 1 {
			t.Errorf("%s: %s", k.id, contents(db, to))
		}
	}
}

// The grants are those of docs/writing.md.
func TestLeastGrants(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, servers, func(t *testing.T, db *dialecttest.DB) {
		source := dialecttest.New(t, dialecttest.SQLite)
		from := table{columns: id + "v int", rows: "(1,1),(2,2)"}.create(source)
		db.Exec("CREATE TABLE t (id serial primary key, v int); INSERT INTO t VALUES (2,0),(3,3)")
		reading, sequence := "GRANT SELECT ON t TO {u}", ""
		seeing := "GRANT SELECT ON " + db.Name + ".* TO {u}"
		creating := "GRANT SELECT, INSERT, CREATE ON " + db.Name + ".* TO {u}"
		// MySQL 8 shows every foreign key to any account.
		hidesKeys := db.Engine == dialecttest.MariaDB || db.Before(dialecttest.MySQL, 8)
		if hidesKeys {
			seeing += "; GRANT PROCESS ON *.* TO {u}"
		}
		if db.Engine == dialecttest.Postgres {
			db.Exec("REVOKE CREATE ON SCHEMA public FROM PUBLIC") // Before PostgreSQL 15 everyone has it.
			sequence = "; GRANT SELECT, UPDATE ON SEQUENCE t_id_seq TO {u}"
			seeing, creating = reading, "GRANT CREATE ON SCHEMA public TO {u}"
		}
		try := func(grants, to string, options *reconcile.WriteOptions, want string) {
			t.Helper()
			pair := reconcile.Pair{
				Source: input(t, source.URL, from),
				Target: input(t, reader(t, db, grants), to),
				Write:  options,
			}
			if err := explain(t, pair).Err; (err != nil) != strings.HasPrefix(want, "error") {
				t.Errorf("%s: check says %v", grants, err)
			}
			wantWritten(t, run(t, pair, reconcile.Tuning{}), want)
		}
		dry := mirror(t)
		dry.DryRun = true
		try(reading, "t", dry, "drift: 1 inserted, 1 updated, 1 deleted")
		try(seeing, "fresh", dry, "drift: 2 inserted")
		try(seeing, "fresh", &reconcile.WriteOptions{}, "error: there is no such table")
		try(reading+sequence, "t", &reconcile.WriteOptions{}, "error: grant")
		try(seeing+sequence+"; GRANT INSERT, UPDATE ON t TO {u}", "t", mirror(t), "error: grant")
		if hidesKeys || db.Engine == dialecttest.Postgres {
			try("GRANT SELECT, INSERT, UPDATE, DELETE ON t TO {u}", "t", mirror(t), "error: GRANT SELECT")
		}
		wantContents(t, db, "t", "2|0 3|3")

		try("GRANT SELECT, INSERT ON t TO {u}"+sequence, "t", &reconcile.WriteOptions{}, "drift: 1 inserted")
		try(seeing+sequence+"; GRANT INSERT, UPDATE, DELETE ON t TO {u}", "t", mirror(t),
			"repaired: 1 updated, 1 deleted")
		try(creating, "fresh", &reconcile.WriteOptions{}, "repaired: 2 inserted")
	})
}
