package dialects_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
)

// So many keys are read as a run, looked up as a join and updated together. The servers order them otherwise than the
// client does, and some are equal by a collation but not by their bytes.
func TestManyRowsOfACompositeTextKey(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		for _, prefixes := range []int{3, 400} {
			var source, target []string
			for i := range 900 {
				key := fmt.Sprintf("'%c%d', 'é''%d'", "aZ"[i%2], i%prefixes, i)
				if i%10 != 1 {
					source = append(source, fmt.Sprintf("(%s, %d)", key, i))
				}
				if i%10 != 2 {
					target = append(target, fmt.Sprintf("(%s, %d)", key, i+min(i%10, 1)))
				}
			}
			const columns = "a varchar(9), b varchar(9), v int, primary key (a, b)"
			from := table{columns: columns, rows: strings.Join(source, ",")}.create(db)
			to := table{columns: columns, rows: strings.Join(target, ",")}.create(db)
			before, result := contents(db, to), run(t, pairOf(t, db, from, db, to, mirror(t)), reconcile.Tuning{})
			wantWritten(t, result, "repaired: 90 inserted, 630 updated, 90 deleted")
			wantContents(t, db, to, contents(db, from))
			undo(t, db, result)
			wantContents(t, db, to, before)
		}
	})
}

func TestAKeyThatOnlyItsIndexTellsApart(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.SQLite)
	const columns = "a text not null collate nocase, b text not null, v int, unique (a collate binary, b)"
	from := table{columns: columns, rows: "('x','1',1),('X','1',2),('y','1',3)"}.create(db)
	to := table{columns: columns, rows: "('x','1',0),('X','1',2),('y','1',0)"}.create(db)
	wantWritten(t, run(t, pairOf(t, db, from, db, to, mirror(t)), reconcile.Tuning{}), "repaired: 2 updated")
	wantContents(t, db, to, contents(db, from))
}

func TestAVeryWideTableIsHashedAndUpdated(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		wide := table{
			columns: id + "a text, b text",
			after:   "INSERT INTO {t} (id, a, b) VALUES (1,'x',''),(2,'x',''),(3,'x','')",
		}
		for i := range 410 {
			wide.columns += fmt.Sprintf(", c%d int default 0", i)
		}
		from, to := wide.create(db), wide.create(db)
		db.Exec("UPDATE "+from+" SET c409 = id, c7 = NULL WHERE id < 3",
			"UPDATE "+from+" SET a = '', b = 'x' WHERE id = 3")
		pair := pairOf(t, db, from, db, to, mirror(t))
		pair.Strategy, pair.ChunkRows = reconcile.Ranges, 1
		wantWritten(t, run(t, pair, reconcile.Tuning{}), "repaired: 3 updated")
		wantContents(t, db, to, contents(db, from))
	})
}

func TestValuesLargerThanTheBudget(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		columns, large := id+"v text", strings.Repeat("é\t", 100_000)
		if db.Engine == dialecttest.MariaDB || db.Engine == dialecttest.MySQL {
			columns = id + "v longtext"
		}
		from := table{columns: columns, rows: fmt.Sprintf("(1,'%sa'),(2,'%[1]sb'),(3,'%[1]sc')", large)}.create(db)
		to := table{columns: columns, rows: fmt.Sprintf("(2,'%sb'),(3,'%[1]sx'),(4,'%[1]sd')", large)}.create(db)
		result := run(t, pairOf(t, db, from, db, to, mirror(t)), reconcile.Tuning{Memory: 1 << 20})
		wantWritten(t, result, "repaired: 1 inserted, 1 updated, 1 deleted")
		wantContents(t, db, to, contents(db, from))
	})
}

func TestAnUndoKnowsALargeValueByItsHash(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		columns := id + "v longtext, b longblob"
		if db.Engine == dialecttest.Postgres {
			columns = id + "v text, b bytea"
		}
		large := strings.Repeat("é''", 350_000)
		rows := func(end string) string { return fmt.Sprintf("(1,'%s%s','%[1]s%[2]s')", large, end) }
		from := table{columns: columns, rows: rows("a")}.create(db)
		to := table{columns: columns, rows: rows("b")}.create(db)
		before := contents(db, to)
		result := run(t, pairOf(t, db, from, db, to, mirror(t)), reconcile.Tuning{})
		wantWritten(t, result, "repaired: 1 updated")
		db.Exec("UPDATE " + to + " SET v = '" + large + "A'")
		wantUndoFails(t, db, result, "that was updated")
		db.Exec("UPDATE " + to + " SET v = '" + large + "a'")
		undo(t, db, result)
		if contents(db, to) != before {
			t.Error("the undo has not restored the row")
		}
	})
}

func TestADryRunFindsDuplicatesFarApart(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		// Each of 1,500 words comes in two cases, and one more fills several statements.
		var rows []string
		for i := range 7500 {
			word := []string{fmt.Sprint("w", i), fmt.Sprint("W", i-1500), "same", "same", "same"}[i/1500]
			rows = append(rows, fmt.Sprintf("(%d,'%s')", i, word))
		}
		unique, want := "v varchar(9) collate utf8mb4_general_ci unique", "drift: 1501 inserted, 5999 rejected"
		switch db.Engine {
		case dialecttest.Postgres:
			unique, want = "v text unique", "drift: 3001 inserted, 4499 rejected"
		case dialecttest.SQLite:
			unique = "v text collate nocase unique"
		default:
		}
		from := table{columns: id + "v varchar(9)", rows: strings.Join(rows, ",")}.create(db)
		pair := pairOf(t, db, from, db, table{columns: id + unique}.create(db), &reconcile.WriteOptions{})
		wantWritten(t, script(t, db, pair), want)
	})
}

func TestAnUndoOfOverAThousandColumnsFitsSQLite(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.SQLite)
	wide := func(filler int) string {
		columns := id + "v int"
		for i := range 1100 {
			columns += fmt.Sprintf(", c%d int default %d", i, filler)
		}
		return table{columns: columns, after: "INSERT INTO {t} (id) VALUES (1)"}.create(db)
	}
	from, to := wide(1), wide(2)
	before, result := contents(db, to), run(t, pairOf(t, db, from, db, to, mirror(t)), reconcile.Tuning{})
	wantWritten(t, result, "repaired: 1 updated")
	undo(t, db, result)
	wantContents(t, db, to, before)
}
