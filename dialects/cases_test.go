package dialects_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

// id begins the columns of most tables.
const id = "id bigint primary key, "

// ids returns the rows (from) to (to).
func ids(from, to int) string {
	var rows []string
	for n := from; n <= to; n++ {
		rows = append(rows, fmt.Sprintf("(%d)", n))
	}
	return strings.Join(rows, ",")
}

func TestEditsThatWeakDigestsMiss(t *testing.T) {
	runScenarios(t, []scenario{
		{
			name:   "one edit to two rows",
			source: table{columns: id + "v text", rows: "(1,'paid'),(2,'paid')"},
			target: table{rows: "(1,'void'),(2,'void')"},
			want:   "0 equal, changed [1 2]",
		},
		{
			name:   "values swapped between rows",
			source: table{columns: id + "v int", rows: "(1,100),(2,900)"},
			target: table{rows: "(1,900),(2,100)"},
			want:   "0 equal, changed [1 2]",
		},
		{
			name: "text moved between columns",
			source: table{
				columns: id + "a text, b text",
				rows:    "(1,'10','7'),(2,'x,','y'),(3,NULL,'q'),(4,NULL,'z'),(5,'a|','b')",
			},
			target: table{rows: "(1,'1','07'),(2,'x',',y'),(3,'q',NULL),(4,'','z'),(5,'a','|b')"},
			pair:   reconcile.Pair{ChunkRows: 1},
			want:   "0 equal, changed [1 2 3 4 5]",
		},
		{
			name: "text and NULL moved between rows",
			source: table{
				columns: id + "v text, n int",
				rows:    "(1,'a,',1),(2,'b',1),(3,'c',NULL),(4,'d',5),(5,NULL,1),(6,'e',1)",
			},
			target: table{rows: "(1,'a',1),(2,',b',1),(3,'c',5),(4,'d',NULL),(5,'e',1),(6,NULL,1)"},
			want:   "0 equal, changed [1 2 3 4 5 6]",
		},
		{
			name:   "only the key differs",
			source: table{columns: id + "v text", rows: "(1,'a'),(3,'b')"},
			target: table{rows: "(1,'a'),(2,'b')"},
			want:   "1 equal, missing [3], extra [2]",
		},
		{
			name: "a long double before the difference",
			source: table{
				columns: id + "d double precision, c char(2)",
				rows:    "(2000000001,-0.000012345678901234568,'DE')",
			},
			target: table{rows: "(2000000001,-0.000012345678901234568,'DK')"},
			want:   "0 equal, changed [2000000001]",
		},
		{
			name:   "the same bytes in two character sets",
			source: table{on: my, columns: id + "v text character set latin1", rows: "(1,'Ã©'),(2,'é')"},
			target: table{columns: id + "v text", rows: "(1,'é'),(2,'é')"},
			pair:   reconcile.Pair{ChunkRows: 1},
			want:   "1 equal, changed [1]",
		},
	})
}

// Each row is as long as its types allow, and differs in its last byte.
func TestFullRowsAreHashedWhole(t *testing.T) {
	var scenarios []scenario
	add := func(columns, values string) {
		row := func(last string) string { return fmt.Sprintf("(-2147483648,%s,'%s')", values, last) }
		scenarios = append(scenarios, scenario{
			name:   columns,
			source: table{on: my, columns: id + columns + ", z char(1)", rows: row("a")},
			target: table{rows: row("b")},
			want:   "0 equal, changed [-2147483648]",
		})
	}
	for _, length := range []int{1, 63, 110, 128, 16000} {
		add(fmt.Sprintf("v varchar(%d)", length), fmt.Sprintf("repeat('😀',%d)", length))
	}
	add("a text, b text, c mediumtext", "repeat('😀',16383),repeat('😀',16383),repeat('😀',70000)")
	add("a varchar(200) character set latin1, b enum('😀😀😀😀'), c set('😀😀','é')", "repeat('€',200),'😀😀😀😀','😀😀,é'")
	add("a decimal(2,2), b decimal(30,30), c bigint(1), d time(6), e bit(64)",
		"-0.99,-0.999999999999999999999999999999,-9223372036854775808,'-838:59:58.999999',~0")
	add("a varchar(9) collate utf8mb4_bin, b varchar(9) collate utf8mb4_unicode_ci", "repeat('😀',9),repeat('😀',9)")
	runScenarios(t, scenarios)
}

func TestRowLargerThanAPacket(t *testing.T) {
	t.Parallel()
	for _, engine := range my {
		t.Run(string(engine), func(t *testing.T) {
			db := dialecttest.Start(t, engine, "--max-allowed-packet=16M").New(t)
			const blob = "repeat('x', 9000000)"
			blobs := func(last string) table {
				return table{
					columns: id + "a longblob, b longblob",
					rows:    fmt.Sprintf("(1,'a','b'),(2,%s,concat(%[1]s,'%s'))", blob, last),
				}
			}
			scenario{source: blobs("y"), target: blobs("z"), want: "1 equal, changed [2]"}.run(t, db, db)
		})
	}
}

func TestRangeEdges(t *testing.T) {
	const only = "id bigint primary key"
	scenarios := []scenario{
		{name: "both empty", source: table{columns: only}, want: "0 equal"},
		{
			name:   "source empty",
			source: table{columns: only},
			target: table{rows: ids(1, 5)},
			want:   "0 equal, extra [1 2 3 4 5]",
		},
		{name: "target empty", source: table{columns: only, rows: ids(1, 5)}, want: "0 equal, missing [1 2 3 4 5]"},
		{
			name:   "around zero",
			source: table{columns: only, rows: ids(-1, 1)},
			target: table{rows: "(-2),(0),(2)"},
			want:   "1 equal, missing [-1 1], extra [-2 2]",
		},
		{
			name:   "far apart",
			source: table{columns: only, rows: ids(1, 5) + ",(9007199254740993),(9000000000000000000)"},
			target: table{rows: ids(1, 5) + ",(9007199254740992),(9000000000000000000)"},
			want:   "6 equal, missing [9007199254740993], extra [9007199254740992]",
		},
	}
	for _, n := range []int{3, 4, 5, 9} {
		scenarios = append(scenarios, scenario{
			name:   fmt.Sprint(n, " rows in ranges of 4"),
			source: table{columns: only, rows: ids(1, n)}, target: table{rows: ids(1, n-1)},
			pair: reconcile.Pair{ChunkRows: 4}, want: fmt.Sprintf("%d equal, missing [%d]", n-1, n),
		})
	}
	runScenarios(t, scenarios)
}

func TestRepeatedAndNullKeys(t *testing.T) {
	const indexed, unique = "CREATE INDEX {t}_i ON {t} (a)", "CREATE UNIQUE INDEX {t}_i ON {t} (a, b)"
	a, ab := reconcile.Pair{Key: []string{"a"}}, reconcile.Pair{Key: []string{"a", "b"}}
	runScenarios(t, []scenario{
		{
			name:   "copies",
			source: table{columns: "a int, v text", rows: "(3,'p'),(3,'p'),(3,'p')"},
			target: table{rows: "(3,'p')"},
			pair:   a, ranges: nowhere, want: "1 equal, missing [3 3], 1 repeated",
		},
		{
			name:   "copies pair off first",
			source: table{columns: "a int, v text", rows: "(3,'p'),(3,'q'),(3,'r')", after: indexed},
			target: table{rows: "(3,'r'),(3,'s')"},
			pair:   a, ranges: nowhere, want: "1 equal, changed [3], missing [3], 1 repeated",
		},
		{
			name:   "unique on one side",
			source: table{columns: "a int primary key", rows: ids(1, 5)},
			target: table{columns: "a int", rows: ids(1, 5) + ",(3),(3),(9),(9),(9),(9),(9),(NULL)", after: indexed},
			want:   "5 equal, extra [NULL 3 3 9 9 9 9 9], 2 repeated",
		},
		{
			name:   "no key",
			source: table{columns: "a int", rows: "(5),(5),(NULL)"},
			target: table{rows: "(8),(8),(NULL)"},
			ranges: nowhere, want: "1 equal, missing [5 5], extra [8 8]",
		},
		{
			name: "NULL in the key",
			source: table{
				columns: "a int, b int",
				rows:    "(1,NULL),(2,NULL),(NULL,1),(1,1),(1,2),(2,1),(3,1)",
				after:   unique,
			},
			target: table{rows: "(1,NULL),(NULL,1),(1,1),(1,2),(2,1),(3,1)"},
			pair:   ab,
			want:   "6 equal, missing [2]",
		},
		{
			name:   "NULL twice under a unique index",
			source: table{columns: "a int, b int", rows: "(1,NULL),(1,NULL)", after: unique},
			target: table{rows: "(1,NULL),(1,NULL)"},
			pair:   ab, want: "2 equal, 1 repeated",
		},
	})
}

func TestEveryRowWithOneKey(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.Postgres)
	db.Exec(`CREATE TABLE s AS SELECT 1 k, n FROM generate_series(1, 100000) n;
		CREATE TABLE t AS SELECT 1 k, n FROM generate_series(50001, 150001) n`)
	pair := reconcile.Pair{Source: input(t, db.URL, "s"), Target: input(t, db.URL, "t"), Key: []string{"k"}}
	result := run(t, pair, reconcile.Tuning{Memory: 1 << 20})
	want := reconcile.Counts{
		Source:        100_000,
		Target:        100_001,
		Equal:         50_000,
		Changed:       50_000,
		Extra:         1,
		DuplicateKeys: 1,
	}
	if result.Counts != want {
		t.Errorf("counts = %+v, want %+v; error: %v", result.Counts, want, result.Err)
	}
}

func TestLoosenedComparisons(t *testing.T) {
	within := func(text string) []reconcile.Rule {
		tolerance, err := value.ParseTolerance(text)
		if err != nil {
			t.Fatal(err)
		}
		return []reconcile.Rule{{Column: "v", Tolerance: tolerance}}
	}
	runScenarios(t, []scenario{
		{
			name:   "tolerance",
			source: table{columns: id + "v decimal(10,3)", rows: "(1,1.1),(2,1.1),(3,NULL)"},
			target: table{rows: "(1,1.11),(2,1.111),(3,0)"},
			pair:   reconcile.Pair{Rules: within("0.01")}, want: "1 equal, changed [2 3]",
		},
		{
			name: "tolerance in time",
			source: table{
				columns: id + "v timestamp null",
				rows:    "(1,'2024-01-01 23:59:59'),(2,'2024-01-01 00:00:00')",
			},
			target: table{rows: "(1,'2024-01-02 00:00:01'),(2,'2024-01-01 00:00:03')"},
			pair:   reconcile.Pair{Rules: within("2s")},
			want:   "1 equal, changed [2]",
		},
		{
			name: "trim and case, in the key too",
			source: table{
				columns: "k varchar(9) primary key, v text",
				rows:    "(' z','x '),('B','É'),('c','x'),('d','x')",
			},
			target: table{rows: "('Z','X'),('b','é'),('C','y'),('d','x')"},
			pair:   reconcile.Pair{Rules: []reconcile.Rule{{Column: "*", Trim: true, IgnoreCase: true}}},
			ranges: nowhere,
			want:   "3 equal, changed [c]",
		},
		{
			name:   "mapped and ignored columns",
			source: table{columns: id + "old text, noise int", rows: "(1,'a',1),(2,'b',1)"},
			target: table{columns: "noise int, renamed text, ID bigint primary key", rows: "(2,'a',1),(2,'c',2)"},
			pair: reconcile.Pair{
				Source: reconcile.Input{Rename: map[string]string{"old": "renamed"}},
				Ignore: []string{"noi*"},
			},
			want: "1 equal, changed [2]",
		},
		{
			name: "times stored in a local zone",
			source: table{
				on:      pg,
				columns: id + "v timestamptz",
				rows:    "(1,'2024-01-15 10:00:00Z'),(2,'2024-01-15 10:00:00Z')",
			},
			target: table{
				on:      my,
				columns: id + "v datetime",
				rows:    "(1,'2024-01-15 12:00:00'),(2,'2024-01-15 10:00:00')",
			},
			connection: reconcile.Connection{Zone: time.FixedZone("", 2*60*60)},
			pair:       reconcile.Pair{ChunkRows: 1},
			want:       "1 equal, changed [2]",
		},
		{
			name:       "zero dates as NULL",
			source:     table{on: maria, columns: id + "v date", rows: "(1,'0000-00-00'),(2,'0000-00-00')"},
			target:     table{columns: id + "v date", rows: "(1,NULL),(2,'2024-01-15')"},
			connection: reconcile.Connection{ZeroDatesNull: true}, want: "1 equal, changed [2]",
		},
	})
}

func TestAwkwardNames(t *testing.T) {
	eachPairing(t, usualPairings, func(t *testing.T, source, target *dialecttest.DB) {
		f := dialecttest.Numbered(5, "order", `a"b`, "a`b", "Größe", "x?", "a:b", "$1", "100%s")
		const name = `Select "it"?`
		f.Columns[0].Name = "key?"
		source.Load(name, f)
		f.Rows = f.Rows[1:]
		target.Load(name, f)
		pair := reconcile.Pair{Source: input(t, source.URL, name), Target: input(t, target.URL, name), ChunkRows: 2}
		everyWay(t, pair, anyServers.strategy(pairing{source.Engine, target.Engine}), "4 equal, missing [0]")
	})
}

func TestViewsQueriesAndPartitions(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		plain := table{columns: id + "v text", rows: "(1,'a'),(2,'b'),(3,'c')"}.create(db)
		other := table{columns: id + "v text", rows: "(1,'a'),(2,'x')"}.create(db)
		db.Exec("CREATE VIEW seen AS SELECT * FROM " + other)
		database := connect(t, reconcile.Connection{URL: db.URL})
		check := func(target reconcile.Dataset, byRanges reconcile.Strategy) {
			t.Helper()
			pair := reconcile.Pair{
				Source:    input(t, db.URL, plain),
				Target:    reconcile.Input{Dataset: target},
				ChunkRows: 2,
			}
			everyWay(t, pair, byRanges, "1 equal, changed [2], missing [3]")
		}
		check(database.Table("", "seen"), reconcile.Scan)
		check(database.Query("SELECT id, v FROM "+other+" WHERE v <> '?;' ORDER BY v DESC -- a comment"),
			reconcile.Scan)
		if db.Engine == dialecttest.SQLite {
			return
		}
		partitions := " PARTITIONS 2"
		if db.Engine == dialecttest.Postgres {
			partitions = `; CREATE TABLE p0 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 0);
				CREATE TABLE p1 PARTITION OF parted FOR VALUES WITH (MODULUS 2, REMAINDER 1)`
		}
		db.Exec(
			"CREATE TABLE parted ("+id+"v text) PARTITION BY HASH (id)"+partitions,
			"INSERT INTO parted SELECT * FROM "+other,
		)
		check(input(t, db.URL, "parted").Dataset, reconcile.Ranges)
		if tables, err := connect(t, reconcile.Connection{URL: db.URL}).Tables(t.Context(), ""); len(tables) != 3 {
			t.Errorf("tables = %q, %v; want no view and no partition", tables, err)
		}
	})
}
