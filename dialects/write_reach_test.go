package dialects_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
)

func TestNothingCascadesByAnIndirectKey(t *testing.T) {
	referrer := func(to, rows string) string {
		return "; CREATE TABLE {t}_refs (up int, FOREIGN KEY (up) REFERENCES " + to +
			" ON DELETE CASCADE ON UPDATE CASCADE); INSERT INTO {t}_refs VALUES " + rows
	}
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		const plain = "CREATE TABLE {t} (id int primary key, v int, w int"
		const rows = "; INSERT INTO {t} (id, v, w) VALUES (1,1,1),(2,2,2),(3,3,3),(4,4,4)"
		// Rows 1, 2 and 3 are referred to: by v or what follows from it, unless by id.
		from := table{columns: id + "v int, w int", rows: "(1,11,1),(2,2,12)"}.create(db)
		for name, c := range map[string]struct {
			on          engines
			setUp, want string
		}{
			"a partition": {pg, `CREATE TABLE {t} (id int, v int, w int) PARTITION BY RANGE (v);
				CREATE TABLE {t}_low PARTITION OF {t} (UNIQUE (id)) FOR VALUES FROM (0) TO (10);
				CREATE TABLE {t}_high PARTITION OF {t} DEFAULT` + rows + referrer("{t}_low (id)", "(1),(2),(3)"), ""},
			"a child": {pg, plain + "); CREATE TABLE {t}_child (UNIQUE (v)) INHERITS ({t})" + strings.Replace(rows,
				"{t}", "{t}_child", 1) +
				referrer("{t}_child (v)", "(1),(2),(3)"), "drift: 1 updated, 3 rejected"},
			"a generated column": {nil, plain + ", twice int GENERATED ALWAYS AS (v * 2) STORED, UNIQUE (twice))" +
				rows +
				referrer("{t} (twice)", "(2),(4),(6)"), ""},
			"an index that is not unique": {maria, plain + ", INDEX (v))" + rows + referrer("{t} (v)",
				"(1),(2),(3)"), ""},
		} {
			if !(table{on: c.on}).suits(db.Engine) {
				continue
			}
			to := newName()
			db.Exec(strings.ReplaceAll(c.setUp, "{t}", to))
			before, pair := contents(db, to+"_refs"), pairOf(t, db, from, db, to, mirror(t))
			pair.Ignore = []string{"tw*"}
			if name != "a generated column" {
				pair.Ignore = nil
			}
			want := cmp.Or(c.want, "drift: 1 updated, 1 deleted, 2 rejected")
			pair.Write.DryRun = true
			wantWritten(t, run(t, pair, reconcile.Tuning{}), want)
			pair.Write.DryRun = false
			wantWritten(t, run(t, pair, reconcile.Tuning{}), want)
			wantContents(t, db, to+"_refs", before)
		}
	})
}

func TestARowThatSharesAReferredValueIsAnotherRow(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.MariaDB)
	from := table{columns: id + "code int, up int", rows: "(2,7,7)"}.create(db)
	db.Exec(`CREATE TABLE t (id bigint primary key, code int, up int, INDEX (code),
		FOREIGN KEY (up) REFERENCES t (code) ON DELETE CASCADE);
		INSERT INTO t VALUES (1,7,NULL),(2,7,7)`)
	wantWritten(t, run(t, pairOf(t, db, from, db, "t", mirror(t)), reconcile.Tuning{}), "drift: 1 rejected")
	wantContents(t, db, "t", "1|7|NULL 2|7|7")
}

func TestNothingCascadesIntoAHiddenDatabase(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, my, func(t *testing.T, db *dialecttest.DB) {
		hidden := dialecttest.New(t, db.Engine)
		db.Exec("CREATE TABLE s (id int primary key); CREATE TABLE `t-é` (id int primary key); " +
			"INSERT INTO `t-é` VALUES (1),(2)")
		hidden.Exec("CREATE TABLE `c d` (up int, FOREIGN KEY (up) REFERENCES " + db.Name +
			".`t-é` (id) ON DELETE CASCADE); INSERT INTO `c d` VALUES (1)")
		try := func(more, want string) {
			t.Helper()
			url := reader(t, db, "GRANT ALL ON "+db.Name+".* TO {u}"+more)
			pair := reconcile.Pair{Source: input(t, url, "s"), Target: input(t, url, "t-é"), Write: mirror(t)}
			wantWritten(t, run(t, pair, reconcile.Tuning{}), want)
			wantContents(t, hidden, "`c d`", "1")
		}
		const process = "; GRANT PROCESS ON *.* TO {u}"
		child := "GRANT SELECT ON `" + hidden.Name + "`.`c d`"
		try("", "error: GRANT SELECT ON")
		try(process, "error: "+child)
		try(process+"; "+child+" TO {u}", "drift: 1 deleted, 1 rejected")
		try("; GRANT SELECT ON *.* TO {u}", "drift: 1 rejected")

		// InnoDB's catalogue spells this letter in another way than it does a space.
		hidden.Exec("CREATE TABLE `è` (up int, FOREIGN KEY (up) REFERENCES " + db.Name +
			".`t-é` (id) ON DELETE CASCADE)")
		try(process+"; "+child+" TO {u}", "error: GRANT SELECT ON")
		try(process+"; GRANT SELECT ON *.* TO {u}", "drift: 1 rejected")
	})
}

func TestASequenceMovesOnlyPastTheRowsWritten(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, engines{dialecttest.Postgres, dialecttest.MariaDB}, func(t *testing.T, db *dialecttest.DB) {
		for _, c := range []struct{ options, held, added, next string }{
			{"", "(2147483647)", "(5)", "6"},
			{"", "(1)", "(5),(2147483647)", "6"},
			{"INCREMENT BY 2", "(1)", "(8)", "9"},
			{"INCREMENT BY 2", "(1)", "(80000)", "80001"},
			{"INCREMENT BY 10 START WITH 3", "(1)", "(80003)", "80013"},
			{"INCREMENT BY -3 START WITH -1", "(1)", "(-80000)", "-80002"},
		} {
			from, to := table{columns: "id int primary key", rows: c.added}.create(db), newName()
			draw := "nextval('" + to + "_ids')"
			if db.Engine == dialecttest.MariaDB {
				draw = strings.ReplaceAll(draw, "'", "")
			}
			db.Exec(fmt.Sprintf("CREATE SEQUENCE %[1]s_ids %[2]s; CREATE TABLE %[1]s (id int primary key default "+
				"%[3]s); INSERT INTO %[1]s VALUES %[4]s", to, c.options, draw, c.held))
			result := run(t, pairOf(t, db, from, db, to, &reconcile.WriteOptions{}), reconcile.Tuning{})
			if result.Writes.Inserted == 0 {
				t.Fatal(written(result))
			}
			if got := db.Rows("SELECT " + draw)[0]; got != c.next {
				t.Errorf("%+v: the next is %s", c, got)
			}
		}
	})
}

// addTrigger has a statement run after each insert into a table.
func addTrigger(db *dialecttest.DB, table, statement string) {
	db.Exec(triggerDefinition(db.Engine, "INSERT", table, statement))
}

// triggerDefinition returns SQL that has a statement run after each INSERT, UPDATE or DELETE of a row.
func triggerDefinition(engine dialecttest.Engine, event, table, statement string) string {
	name := newName()
	head := "CREATE TRIGGER " + name + " AFTER " + event + " ON " + table + " FOR EACH ROW "
	if engine != dialecttest.Postgres {
		return head + "BEGIN " + statement + "; END"
	}
	return fmt.Sprintf(`CREATE FUNCTION %[1]s() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN %[2]s; RETURN NULL; END$$;
		%[3]s EXECUTE FUNCTION %[1]s()`, name, statement, head)
}

func TestTriggersAreAccountedFor(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, target *dialecttest.DB) {
		source := dialecttest.New(t, dialecttest.SQLite)
		const tables = `CREATE TABLE audit (id int primary key, v int); CREATE TABLE orders (id int primary key);
			CREATE TABLE totals (id int primary key, n int); INSERT INTO totals VALUES (1, 0)`
		source.Exec(tables, "INSERT INTO orders VALUES (7),(8); INSERT INTO audit VALUES (1,7),(2,8)")
		target.Exec(tables)
		addTrigger(target, "orders",
			"INSERT INTO audit SELECT count(*) + 1, NEW.id FROM audit; UPDATE totals SET n = n + 1")
		if target.Engine != dialecttest.SQLite {
			// MySQL does not show this account the trigger.
			database := *target.Database
			database.URL = reader(t, target, "GRANT SELECT, INSERT ON audit TO {u}; GRANT SELECT, "+
				"INSERT ON orders TO {u}; GRANT SELECT, UPDATE ON totals TO {u}")
			target = target.For(t)
			target.Database = &database
		}
		got, result := runTables(t, source, target, &reconcile.WriteOptions{}, "audit", "orders", "totals")
		totals := result.Pairs[2]
		if got != "repaired; repaired: 2 inserted; drift" || totals.CountsAfter.Changed != 1 || totals.Remaining != 1 {
			t.Errorf("%s; totals: %+v", got, totals.Summary)
		}
		wantContents(t, target, "audit", "1|7 2|8")
	})
}

func TestASideThatIsEmptiedInMidWrite(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		for n, want := range []reconcile.Counts{{Target: 3, Extra: 3}, {Source: 3, Missing: 3}} {
			names := []string{
				table{columns: "id int primary key", rows: ids(1, 3)}.create(db),
				table{columns: "id int primary key", rows: "(1)"}.create(db),
			}
			pair := watch(pairOf(t, db, names[0], db, names[1], &reconcile.WriteOptions{}),
				watched{around: func(transact func() error) error {
					defer db.Exec("DELETE FROM " + names[n])
					return transact()
				}})
			result := run(t, pair, reconcile.Tuning{})
			wantWritten(t, result, "drift: 2 inserted")
			if *result.CountsAfter != want {
				t.Errorf("afterwards: %+v", *result.CountsAfter)
			}
		}
	})
}

func TestEachBatchReadsAnUnindexedSourceAgain(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		from := table{columns: "id int", rows: ids(1, 17000)}.create(db)
		to := table{columns: "id int primary key"}.create(db)
		removeLast := sync.OnceFunc(func() { db.Exec("DELETE FROM " + from + " WHERE id = 17000") })
		pair := watch(pairOf(t, db, from, db, to, &reconcile.WriteOptions{}),
			watched{around: func(transact func() error) error {
				defer removeLast()
				return transact()
			}})
		result := run(t, pair, reconcile.Tuning{})
		wantWritten(t, result, "repaired: 16999 inserted")
		if result.Writes.Gone != 1 {
			t.Errorf("%+v", result.Writes)
		}
	})
}

func TestAnUndoScriptIsWholeAfterEveryBatch(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, target *dialecttest.DB) {
		source := dialecttest.New(t, dialecttest.SQLite)
		source.Exec(family,
			"INSERT INTO parent VALUES (1,1,1); INSERT INTO child VALUES (1,1,1); INSERT INTO grandchild VALUES (1,1)")
		target.Exec(family,
			"INSERT INTO parent VALUES (2,2,2); INSERT INTO child VALUES (2,2,2); INSERT INTO grandchild VALUES (2,2)")
		before, options := contents(target, "parent, child, grandchild"), mirror(t)
		var pairs []reconcile.Pair
		var left []byte
		for _, name := range []string{"parent", "child", "grandchild"} {
			pair := watch(pairOf(t, source, name, target, name, options),
				watched{around: func(transact func() error) error {
					err := transact()
					// This is what a process that is killed now would leave.
					scripts, listErr := os.ReadDir(options.UndoDir)
					var readErr error
					left, readErr = os.ReadFile(options.UndoDir + "/" + scripts[0].Name())
					return errors.Join(err, listErr, readErr)
				}})
			pairs = append(pairs, pair)
		}
		reconcile.Run(t.Context(), pairs, reconcile.Tuning{}).Close()
		wantContents(t, target, "parent, child, grandchild", contents(source, "parent, child, grandchild"))
		target.Apply(string(left))
		wantContents(t, target, "parent, child, grandchild", before)
	})
}

func TestAnUndoFailsRatherThanLoseALaterWrite(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		from := table{columns: id + "v int", rows: "(1,1),(2,2)"}.create(db)
		for _, c := range []struct{ later, message, kept string }{
			{"DELETE FROM {t} WHERE id = 2", "that was updated", "1|1"},
			{"UPDATE {t} SET v = 9 WHERE id = 2", "that was updated", "2|9"},
			{"UPDATE {t} SET v = 9 WHERE id = 1", "that was inserted", "1|9"},
			{"INSERT INTO {t} VALUES (3, 9)", "that was deleted", "3|9"},
		} {
			to := table{columns: id + "v int", rows: "(2,0),(3,0)"}.create(db)
			result := run(t, pairOf(t, db, from, db, to, mirror(t)), reconcile.Tuning{})
			db.Exec(strings.ReplaceAll(c.later, "{t}", to))
			wantUndoFails(t, db, result, c.message)
			if got := contents(db, to); !strings.Contains(got, c.kept) {
				t.Errorf("after %q and the undo: %s", c.later, got)
			}
		}
	})
}

func TestAnUndoFailsIfOnlyAnIgnoredColumnTellsANewRowApart(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		from := table{columns: id + "v int"}.create(db)
		to := table{columns: id + "v int, note text", rows: "(1,1,'old')"}.create(db)
		result := run(t, pairOf(t, db, from, db, to, mirror(t)), reconcile.Tuning{})
		db.Exec("INSERT INTO " + to + " VALUES (1,1,NULL)")
		wantUndoFails(t, db, result, "another row has its key")
	})
}

func TestAnUndoFailsWhereATriggerDefeatsIt(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		from := table{columns: id + "v int", rows: "(1,1)"}.create(db)
		to := table{columns: id + "v int", rows: "(1,0)"}.create(db)
		result := run(t, pairOf(t, db, from, db, to, mirror(t)), reconcile.Tuning{})
		keepRow := "CREATE TRIGGER keep_{t} BEFORE UPDATE ON {t} FOR EACH ROW SET NEW.v = OLD.v"
		switch db.Engine {
		case dialecttest.Postgres:
			keepRow = "CREATE RULE keep AS ON UPDATE TO {t} DO INSTEAD NOTHING"
		case dialecttest.SQLite:
			keepRow = "CREATE TRIGGER keep BEFORE UPDATE ON {t} BEGIN SELECT RAISE(IGNORE); END"
		default:
		}
		db.Exec(strings.ReplaceAll(keepRow, "{t}", to))
		wantUndoFails(t, db, result, "that was updated")
	})
}

func TestWritingToAPartitionMovesItsTablesSequence(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.Postgres)
	db.Exec(`CREATE TABLE t (id int GENERATED BY DEFAULT AS IDENTITY primary key) PARTITION BY RANGE (id);
		CREATE TABLE part PARTITION OF t DEFAULT`)
	from := table{columns: "id int primary key", rows: "(7)"}.create(db)
	result := run(t, pairOf(t, db, from, db, "part", &reconcile.WriteOptions{}), reconcile.Tuning{})
	wantWritten(t, result, "repaired: 1 inserted")
	db.Exec("INSERT INTO t DEFAULT VALUES")
	wantContents(t, db, "t", "7 8")
}

func TestACancellationKeepsTheErrorOfAWrite(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		from := table{columns: "id int primary key", rows: ids(1, 300)}.create(db)
		to := table{columns: "id int primary key"}.create(db)
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		full := errors.New("the disk is full")
		pair := watch(pairOf(t, db, from, db, to, &reconcile.WriteOptions{}), watched{around: func(func() error) error {
			cancel()
			return full
		}})
		result := background(ctx, t, pair, reconcile.Tuning{MaxRowsPerSecond: 1000})()
		if !errors.Is(result.Err, full) {
			t.Error(result.Err)
		}
	})
}
