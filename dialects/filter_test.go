package dialects_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/reconcile/reconcile/dialects"
	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
)

func TestAFilterDefinesItsDataset(t *testing.T) {
	var scenarios []scenario
	for columns, ranges := range map[string]reach{id + "status text": anyServers, "id int, status text": nowhere} {
		scenarios = append(scenarios, scenario{
			name:   columns,
			source: table{columns: columns, rows: "(1,'open'),(2,'open'),(3,'closed'),(4,'open'),(5,'closed'),(9,'')"},
			target: table{rows: "(1,'open'),(2,'closed'),(3,'open'),(6,'closed'),(7,'open'),(9,'')"},
			pair:   reconcile.Pair{Key: []string{"id"}, Where: "status = 'open' OR id = 9 -- a comment"},
			ranges: ranges, want: "2 equal, missing [2 4], extra [3 7]",
		})
	}
	runScenarios(t, append(scenarios, scenario{
		name:   "a row that the source has marked as deleted",
		source: table{columns: id + "deleted int", rows: "(1,0),(2,1)"}, target: table{rows: "(1,0),(2,0)"},
		pair: reconcile.Pair{Source: reconcile.Input{Where: "deleted = 0"}, Ignore: []string{"deleted"}},
		want: "1 equal, extra [2]",
	}))
}

func TestWritesStayInsideTheFilter(t *testing.T) {
	tenant := reconcile.Pair{
		Target: reconcile.Input{Where: "tenant = 1"},
		Ignore: []string{"tenant"},
		Key:    []string{"id"},
	}
	open := reconcile.Pair{Where: "s = 'open'"}
	const tenants, orders = "tenant int not null default 1, id int not null, v int", id + "s varchar(9)"
	var cases []writeCase
	for name, key := range map[string]string{
		"wider key":           ", primary key (tenant, id)",
		"wider key, id first": ", unique (id, tenant)",
	} {
		cases = append(cases, writeCase{
			name:   name,
			source: table{columns: id + "v int", rows: "(1,10),(2,20)"},
			target: table{columns: tenants + key, rows: "(1,1,0),(2,1,0),(2,2,0),(1,3,0),(2,3,0)"},
			pair:   tenant,
			mirror: true,
			want:   "repaired: 1 inserted, 1 updated, 1 deleted",
			holds:  "1|1|10 1|2|20 2|1|0 2|2|0 2|3|0",
		})
	}
	runWriteCases(t, append(cases, []writeCase{
		{
			name:   "no unique key",
			source: table{columns: id + "v int", rows: "(1,10),(2,20),(4,40)"},
			target: table{columns: tenants, rows: "(1,1,0),(2,1,0),(2,2,0),(1,3,0),(2,3,0)"},
			pair:   tenant,
			mirror: true,
			want:   "drift: 1 inserted, 1 updated, 1 deleted, 1 rejected",
			holds:  "1|1|10 1|4|40 2|1|0 2|2|0 2|3|0",
			reason: "the target holds this key outside the filter",
		},
		{
			name:   "a default outside the filter",
			source: table{columns: id + "v int", rows: "(1,10)"},
			target: table{
				columns: "tenant int not null default 2, id int not null, v int, primary key (tenant, id)",
			},
			pair:   tenant,
			want:   "drift: 1 rejected",
			reason: "would fall outside the target's filter; to compare a time window, use Pair.Since",
		},
		{name: "values outside the filter", source: table{columns: orders, rows: "(1,'open'),(2,'closed'),(3,NULL)"},
			pair: reconcile.Pair{Target: reconcile.Input{Where: "s = 'open'"}},
			want: "drift: 1 inserted, 2 rejected", holds: "1|open", reason: "would fall outside"},
		{
			name:   "a table that cannot roll back",
			source: table{columns: orders, rows: "(1,'open'),(2,'closed')"},
			target: table{on: my, after: "ALTER TABLE {t} ENGINE = MyISAM"},
			pair:   reconcile.Pair{Target: reconcile.Input{Where: "s = 'open'"}},
			want:   "drift: 1 inserted, 1 rejected",
			holds:  "1|open",
			reason: "would fall outside",
		},
		{
			name:   "an order that reopens",
			source: table{columns: orders, rows: "(1,'open'),(2,'open')"},
			target: table{rows: "(1,'closed')"},
			pair:   open,
			mirror: true,
			want:   "drift: 1 inserted, 1 rejected",
			holds:  "1|closed 2|open",
			reason: "target holds this key outside",
		},
		{
			name:   "an order that closes",
			source: table{columns: orders, rows: "(1,'closed')"},
			target: table{rows: "(1,'open'),(2,'closed'),(3,'open')"},
			pair:   open,
			mirror: true,
			want:   "drift: 1 deleted, 1 rejected",
			holds:  "1|open 2|closed",
			reason: "source still holds this key",
		},
		{
			name:   "a filter on the source alone",
			source: table{columns: orders, rows: "(1,'closed')"},
			target: table{rows: "(1,'open')"},
			pair:   reconcile.Pair{Source: reconcile.Input{Where: "s = 'open'"}},
			mirror: true,
			want:   "repaired: 1 deleted",
		},
		{
			name:   "a filter on the source beside a shared one",
			source: table{columns: orders, rows: "(1,'open'),(2,'closed')"},
			target: table{rows: "(1,'open'),(2,'open')"},
			pair:   reconcile.Pair{Where: open.Where, Source: reconcile.Input{Where: "id > 1"}},
			mirror: true,
			want:   "drift: 1 deleted, 1 rejected",
			holds:  "2|open",
		},
		{name: "an update that leaves the filter", source: table{columns: orders, rows: "(1,'closed')"},
			target: table{columns: "id int, s varchar(9), tenant int default 1", rows: "(1,'open',1),(1,'closed',2)"},
			pair:   reconcile.Pair{Target: reconcile.Input{Where: "s = 'open'"}, Ignore: []string{"tenant"}},
			mirror: true, want: "drift: 1 updated", holds: "1|closed|1 1|closed|2"},
		{name: "a wider key that holds NULL", source: table{columns: id + "v int", rows: "(1,1),(2,1)"},
			target: table{columns: "id int, v int, gone int, unique (id, gone)", rows: "(1,0,5),(2,0,NULL)"},
			pair:   reconcile.Pair{Target: reconcile.Input{Where: "gone IS NULL AND v = 1"}, Ignore: []string{"gone"}},
			want:   "drift: 1 inserted, 1 rejected", holds: "1|0|5 1|1|NULL 2|0|NULL"},
	}...))
}

var (
	january = &reconcile.Since{Column: "AT", Cutoff: time.Date(2024, 1, 10, 12, 0, 0, 0, time.UTC)}
	// Key 1 is old and differs, 2 and 3 are recent on one side each, and 8 has no time.
	timedSource = strings.NewReplacer("old", "'2024-01-10 11:59:59'", "new", "'2024-01-10 12:00:00'").Replace(
		"(1,old,1),(2,new,1),(3,old,1),(4,new,1),(5,new,1),(6,old,1),(8,NULL,1),(9,new,9)")
	timedTarget = strings.NewReplacer("old", "'2024-01-10 11:59:59'", "new", "'2024-01-10 12:00:00'").Replace(
		"(1,old,2),(2,old,1),(3,new,1),(4,new,1),(7,new,1),(8,NULL,2),(9,old,1)")
)

func TestSinceSelectsKeys(t *testing.T) {
	const timed, unkeyed = id + "at timestamp NULL, v int", "id int, at timestamp NULL, v int"
	const recent, old = "'2024-02-01 00:00:00'", "'2023-01-01 00:00:00'"
	runScenarios(t, []scenario{
		{
			name:   "recent on either side",
			source: table{columns: timed, rows: timedSource},
			target: table{rows: timedTarget},
			pair:   reconcile.Pair{Since: january},
			want:   "1 equal, changed [2 3 9], missing [5], extra [7]",
		},
		{
			name:   "within the filters",
			source: table{columns: timed, rows: timedSource},
			target: table{rows: timedTarget},
			pair:   reconcile.Pair{Since: january, Where: "v = 1", Ignore: []string{"at"}},
			want:   "3 equal, missing [5], extra [7 9]",
		},
		{
			name:   "an old copy of a recent key",
			source: table{columns: unkeyed, rows: "(1," + recent + ",1),(2," + old + ",1)"},
			target: table{rows: "(1," + recent + ",1),(1," + old + ",1)"},
			pair:   reconcile.Pair{Since: january, Key: []string{"id"}},
			ranges: nowhere,
			want:   "1 equal, extra [1], 1 repeated",
		},
		{
			name:   "a date",
			source: table{columns: id + "at date", rows: "(1,'2024-01-09'),(2,'2024-01-10')"},
			target: table{},
			pair:   reconcile.Pair{Since: january},
			want:   "0 equal, missing [2]",
		},
		{
			name: "a column that only the source has", source: table{columns: timed, rows: timedSource},
			target: table{columns: id + "v int", rows: "(2,1),(3,2),(7,1),(9,1)"},
			pair:   reconcile.Pair{Since: january, Ignore: []string{"at"}}, want: "1 equal, changed [9], missing [4 5]",
		},
		{
			name: "SQLite's spellings",
			source: table{
				on:      lite,
				columns: id + "at",
				rows: "(1,'2024-01-10T12:00:00Z'),(2,'2024-01-10T12:59:00+01:00')," +
					"(3,1704888000),(4,1704887999),(5,'?')",
			},
			pair:   reconcile.Pair{Since: january},
			ranges: wherever,
			want:   "0 equal, missing [1 3 5]",
		},
	})
}

func TestTheDeleteLimitOfAWindowCountsTheWholeTarget(t *testing.T) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		const columns, recent = id + "at timestamp NULL", ",(99,'2024-02-01 00:00:00')"
		old := strings.ReplaceAll(ids(1, 20), ")", ",NULL)")
		from := table{columns: columns, rows: old}.create(db)
		to := table{columns: columns, rows: old + recent}.create(db)
		pair := pairOf(t, db, from, db, to, &reconcile.WriteOptions{Delete: true, UndoDir: t.TempDir()})
		pair.Since = january
		wantWritten(t, run(t, pair, reconcile.Tuning{}), "repaired: 1 deleted")
	})
}

func TestSinceOnFilesAndWrites(t *testing.T) {
	t.Parallel()
	file := func(name, rows string) reconcile.Input {
		path := filepath.Join(t.TempDir(), name)
		text := strings.NewReplacer("),(", "\n", "(", "", ")", "\n", "'", "", "NULL", "").Replace(rows)
		if err := os.WriteFile(path, []byte("id,at,v\n"+text), 0o600); err != nil {
			t.Fatal(err)
		}
		dataset, err := dialects.OpenFile(reconcile.File{Path: path})
		if err != nil {
			t.Fatal(err)
		}
		return reconcile.Input{Dataset: dataset}
	}
	const want = "1 equal, changed [2 3 9], missing [5], extra [7]"
	pair := reconcile.Pair{
		Source: file("a.csv", timedSource),
		Target: file("b.csv", timedTarget),
		Key:    []string{"id"},
		Since:  january,
	}
	everyWay(t, pair, reconcile.Scan, want)
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		pair, to := pair, table{columns: id + "at timestamp NULL, v int", rows: timedTarget}.create(db)
		pair.Target = input(t, db.URL, to)
		everyWay(t, pair, reconcile.Scan, want)
		pair.Source = input(t, db.URL, table{columns: id + "at timestamp NULL, v int", rows: timedSource}.create(db))
		pair.Write = mirror(t)
		wantWritten(t, run(t, pair, reconcile.Tuning{}), "repaired: 1 inserted, 3 updated, 1 deleted")
		wantContents(t, db, "(SELECT id, v FROM "+to+") AS rest", "1|2 2|1 3|1 4|1 5|1 8|2 9|9")
	})
}
