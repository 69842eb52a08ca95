package dialects_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
)

// awkwardText is what quoting, COPY and the engines' clients get wrong.
var awkwardText = []column{
	{pg, "text", `E'a\r\nb\r' | E'\t\\N' | '\.' | E'\n\\.\n' | 'it''s "x"' | '0x1F' | ':x $$ ?' | '-- ; /*' | E'\x1a'`},
	{my, "text", `'a\r\nb\r' | 'a\0b' | '\\' | '\\g' | 'it''s "x"' | '0x1F' | '\ndelimiter x\n' | '-- ; /*' | '\Z'`},
	{
		lite,
		"text",
		`'a' || char(13, 10) || 'b' | char(10) || '.quit' || char(10) | ` +
			`'\' | 'it''s' | '0x1F' | '1.0' | ';' || char(10)`,
	},
	{lite, "real", "1.7976931348623157e308 | 5e-324 | 1e300 | -0.000012345678901234568 | 0.1 | 123456.789e-200"},
}

// everyType returns a table with a column of every type of the server. Row n holds each column's value n+shift.
func everyType(db *dialecttest.DB, shift, first, last int) table {
	all := table{columns: "id int primary key"}
	rows := make([]string, last+1)
	for i, c := range slices.Concat(everyColumnType, awkwardText) {
		if (table{on: c.on, columns: c.declared, rows: c.values}).fits(db) {
			all.columns += fmt.Sprintf(", c%d %s", i, c.declared)
			literals := append(c.literals(), "NULL")
			for n := range rows {
				rows[n] += ", " + literals[(n+shift)%len(literals)]
			}
		}
	}
	for n := range rows {
		rows[n] = fmt.Sprintf("(%d%s)", n, rows[n])
	}
	all.rows = strings.Join(rows[first:], ",")
	return all
}

func TestEveryTypeIsWrittenAndUndone(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		from := everyType(db, 0, 0, 19).create(db)
		const want = ": 10 inserted, 10 updated, 10 deleted"

		to := everyType(db, 1, 10, 29).create(db)
		before, result := contents(db, to), run(t, pairOf(t, db, from, db, to, mirror(t)), reconcile.Tuning{})
		wantWritten(t, result, "repaired"+want)
		wantContents(t, db, to, contents(db, from))
		undo(t, db, result)
		wantContents(t, db, to, before)

		wantWritten(t, script(t, db, pairOf(t, db, from, db, to, mirror(t))), "drift"+want)
		wantContents(t, db, to, contents(db, from))
	})
}

// Hundreds of rows at once go by a prepared statement, if every column allows that.
func TestEveryTypeIsLoadedInBulk(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.MySQLs, func(t *testing.T, db *dialecttest.DB) {
		for _, c := range slices.Concat(everyColumnType, awkwardText) {
			empty := table{on: c.on, columns: "id int primary key, c " + c.declared}
			if !empty.suits(db.Engine) {
				continue
			}
			full, literals, rows := empty, append(c.literals(), "NULL"), make([]string, 600)
			for n := range rows {
				rows[n] = fmt.Sprintf("(%d, %s)", n, literals[n%len(literals)])
			}
			full.rows = strings.Join(rows, ",")
			from, to := full.create(db), empty.create(db)
			wantWritten(t, run(t, pairOf(t, db, from, db, to, &reconcile.WriteOptions{}), reconcile.Tuning{}),
				"repaired: 600 inserted")
			wantContents(t, db, to, contents(db, from))
		}
	})
}

func TestEveryKindOfKeyIsWritten(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		for _, c := range slices.Concat(slices.Collect(maps.Values(everyKindOfKey))...) {
			if s := keyed(c, c, wherever); s.source.fits(db) {
				t.Run(c.declared, func(t *testing.T) {
					db := db.For(t)
					from, to := s.source.create(db), s.target.create(db)
					before := contents(db, to)
					result := run(t, pairOf(t, db, from, db, to, mirror(t)), reconcile.Tuning{})
					wantWritten(t, result, "repaired: 1 inserted, 1 updated, 1 deleted")
					wantContents(t, db, to, contents(db, from))
					undo(t, db, result)
					wantContents(t, db, to, before)
				})
			}
		}
	})
}

func TestCreatedTablesLoseNothing(t *testing.T) {
	eachPairing(t, allPairings(), func(t *testing.T, source, target *dialecttest.DB) {
		tb := everyType(source, 0, 0, 9)
		from := tb.create(source)
		for _, apply := range []func(reconcile.Pair) *reconcile.PairResult{
			func(pair reconcile.Pair) *reconcile.PairResult { return run(t, pair, reconcile.Tuning{}) },
			func(pair reconcile.Pair) *reconcile.PairResult { return script(t, target, pair) },
		} {
			to := newName()
			pair := pairOf(t, source, from, target, to, &reconcile.WriteOptions{FailIfExists: true})
			pair.Ignore = homeless(source.Engine, target.Engine)
			result := apply(pair)
			if got := written(result); !strings.HasSuffix(got, ": 10 inserted") {
				t.Fatalf("%s\n%s\n%s", got, reasons(result), result.CreateTable)
			}
			pair.Target, pair.Write = input(t, target.URL, to), nil
			again := run(t, pair, reconcile.Tuning{})
			if again.Status != reconcile.StatusEqual || !slices.Equal(again.Key, []string{"id"}) {
				t.Fatalf("afterwards: %s %v\n%s", outcome(t, again), again.ChangedColumns, result.CreateTable)
			}
		}
	})
}

// homeless names the columns with a NUL in their text, which PostgreSQL cannot store.
func homeless(source, target dialecttest.Engine) (names []string) {
	for i, c := range slices.Concat(everyColumnType, awkwardText) {
		nul := strings.Contains(c.values, `a\0b`) || strings.Contains(c.values, "char(0)")
		if nul && target == dialecttest.Postgres && slices.Contains(c.on, source) {
			names = append(names, fmt.Sprint("c", i))
		}
	}
	return names
}

func TestCreatedKeysKeepWordsApart(t *testing.T) {
	t.Parallel()
	source := dialecttest.New(t, dialecttest.Postgres)
	from := table{
		columns: "k text, b bytea, primary key (k, b)",
		rows:    `('a','\x00'),('A','\x00'),('a ','\x00'),('á','\x00'),('a','\x0000')`,
	}.create(source)
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		want := "repaired: 5 inserted"
		if db.Before(dialecttest.MySQL, 8) { // All its collations ignore trailing spaces.
			want = "drift: 4 inserted, 1 rejected"
		}
		wantWritten(t, run(t, pairOf(t, source, from, db, "copy", &reconcile.WriteOptions{}), reconcile.Tuning{}), want)
		if _, err := db.SQL.Exec("INSERT INTO copy SELECT * FROM copy"); err == nil {
			t.Error("the new table has no key")
		}
	})
}

func TestAScriptLeavesOutWhatTheEncodingLacks(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.Postgres)
	from := table{columns: id + "v text", rows: "(1,'é'),(2,'€')"}.create(db)
	name := db.Name + "_latin"
	db.Exec("CREATE DATABASE " + name + " TEMPLATE template0 ENCODING 'LATIN1' LC_COLLATE 'C' LC_CTYPE 'C'")
	t.Cleanup(func() { db.Exec("DROP DATABASE " + name) })
	latin := strings.Replace(db.URL, db.Name, name, 1)
	pair := reconcile.Pair{
		Source: input(t, db.URL, from),
		Target: input(t, latin, "copy"),
		Write:  &reconcile.WriteOptions{},
	}
	wantWritten(t, run(t, pair, reconcile.Tuning{}), "drift: 1 inserted, 1 rejected")

	var text strings.Builder
	pair.Write.Script = &text
	wantWritten(t, run(t, pair, reconcile.Tuning{}), "drift: 1 rejected")
	if text.Len() > 0 {
		t.Errorf("the script is %q", &text)
	}
}

func TestADeclaredTypeStaysAName(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.SQLite)
	db.Exec(`CREATE TABLE s (id int primary key, v "x); DROP TABLE s; --"); INSERT INTO s VALUES (1, 'a')`)
	wantWritten(t, run(t, pairOf(t, db, "s", db, "t", &reconcile.WriteOptions{}), reconcile.Tuning{}),
		"repaired: 1 inserted")
	wantContents(t, db, "s, t", "1|a|1|a")
}

func TestARowLargerThanAPacketIsRejected(t *testing.T) {
	t.Parallel()
	source := dialecttest.New(t, dialecttest.SQLite)
	target := dialecttest.Start(t, dialecttest.MariaDB, "--max-allowed-packet=1M").New(t)
	from := table{
		columns: id + "v blob",
		rows:    "(1, randomblob(900000)), (2, randomblob(1100000)), (3, x'00')",
	}.create(source)
	result := run(t, pairOf(t, source, from, target, "t", &reconcile.WriteOptions{}), reconcile.Tuning{})
	wantWritten(t, result, "drift: 2 inserted, 1 rejected")
	if !strings.Contains(reasons(result), "[2]: the row does not fit") {
		t.Error(reasons(result))
	}
}

func TestAnUndoRestoresRowsThatDoNotFitAPacket(t *testing.T) {
	t.Parallel()
	for _, engine := range []dialecttest.Engine{dialecttest.MariaDB, dialecttest.MySQL} {
		t.Run(string(engine), func(t *testing.T) {
			t.Parallel()
			db := dialecttest.Start(t, engine, "--max-allowed-packet=1M").New(t)
			const columns = id + "b longblob, v longtext, l longtext charset latin1, j json"
			const large = `REPEAT(X'00FF5C27', 240000), REPEAT('é''\\', 240000), REPEAT('é', 400000),
				JSON_ARRAY(REPEAT('ü', 300000))`
			from := table{columns: columns, rows: "(1, 'b', 'v', 'l', '[]')"}.create(db)
			// In UTF-8, as a script spells it, the value of row 3 is larger than a packet.
			to := table{
				columns: columns,
				rows:    "(1, " + large + "), (2, " + large + "), (3, '', '', REPEAT(_latin1 X'E9', 600000), '[]')",
			}.create(db)
			hashes := "(SELECT id, MD5(b), MD5(v), MD5(l), MD5(j) FROM " + to + ") AS h"
			before, result := contents(db, hashes), run(t, pairOf(t, db, from, db, to, mirror(t)), reconcile.Tuning{})
			wantWritten(t, result, "drift: 1 updated, 1 deleted, 1 rejected")
			if !strings.Contains(reasons(result), "[3]: the undo script could not restore") {
				t.Error(reasons(result))
			}
			undo(t, db, result)
			wantContents(t, db, hashes, before)
		})
	}
}
