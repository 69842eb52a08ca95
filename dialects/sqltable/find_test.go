package sqltable_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

var twoTexts = dataset.Selection{Columns: []string{"a", "b"}, Key: []int{0, 1}}

// textPair returns the parts of a key. Keys ascend with i by their bytes, but not under a collation that ignores case.
func textPair(i int) (a, b string) {
	return []string{"B", "a", "é"}[i/400], fmt.Sprintf("%c%03d", "Zy"[i%400/200], i%400)
}

// fillTextPairs creates a table with the first 1,200 of those keys, less every seventh.
func fillTextPairs(db *dialecttest.DB, name, columnType string) {
	var rows []string
	for i := range 1200 {
		if a, b := textPair(i); i%7 != 0 {
			rows = append(rows, fmt.Sprintf("('%s', '%s')", a, b))
		}
	}
	db.Exec(fmt.Sprintf("CREATE TABLE %[1]s (a %[2]s, b %[2]s, PRIMARY KEY (a, b)); INSERT INTO %[1]s VALUES %[3]s",
		name, columnType, strings.Join(rows, ", ")))
}

// wantTextPairs looks up the keys from..to in steps, twice, since a first run is short. The rows of those keys must be
// the ones that a scan has.
func wantTextPairs(t *testing.T, table dataset.Dataset, from, to, step int) {
	t.Helper()
	var keys []value.Cells
	wanted := map[string]bool{}
	for i := from; i != to; i += step {
		a, b := textPair(i)
		keys, wanted[a+"|"+b] = append(keys, value.Row(value.Of(value.Text, a), value.Of(value.Text, b))), true
	}
	ofKeys := func(read func(dataset.Sink) error) []string {
		rows, err := gather(func(sink dataset.Sink) error {
			return read(func(row value.Cells) error {
				return sink(value.Row(value.Value{Kind: value.Text, Bytes: row.At(0).Bytes},
					value.Value{Kind: value.Text, Bytes: row.At(1).Bytes}))
			})
		})
		must(t, err)
		return slices.DeleteFunc(rows, func(row string) bool { return !wanted[row] })
	}
	want := ofKeys(func(sink dataset.Sink) error { return table.Scan(t.Context(), twoTexts, sink) })
	for range 2 {
		got := ofKeys(func(sink dataset.Sink) error {
			return table.(dataset.Finder).Find(t.Context(), twoTexts, keys, sink)
		})
		if len(want) == 0 || !slices.Equal(got, want) {
			t.Errorf("keys %d to %d by %d: found %d rows, want %d", from, to, step, len(got), len(want))
		}
	}
}

func TestFindManyNeighbours(t *testing.T) {
	t.Parallel()
	types := map[dialecttest.Engine][]string{
		dialecttest.Postgres: {`text COLLATE "C"`, `text COLLATE "en-x-icu"`},
		dialecttest.MariaDB:  {"varchar(9) COLLATE utf8mb4_nopad_bin", "varchar(9) COLLATE utf8mb4_general_ci"},
		dialecttest.MySQL:    {"varchar(9) COLLATE utf8mb4_0900_bin", "varchar(9) COLLATE utf8mb4_0900_ai_ci"},
		dialecttest.SQLite:   {"text", "text COLLATE NOCASE"},
	}
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		for i, columnType := range types[db.Engine] {
			fillTextPairs(db, fmt.Sprint("t", i), columnType)
			table := connect(t, db).Table("", fmt.Sprint("t", i))
			wantTextPairs(t, table, 100, 390, 1)
			wantTextPairs(t, table, 1199, 300, -1)
			wantTextPairs(t, table, 0, 1200, 5)
		}
	})
}

func TestFindManyNeighboursAlsoAsBlobs(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.SQLite)
	for i, change := range []string{
		"UPDATE %s SET a = CAST(a AS BLOB) WHERE a = 'a' AND b = 'Z001'",
		"UPDATE %s SET b = CAST(b AS BLOB) WHERE a = 'a' AND b = 'Z001'",
		"INSERT INTO %s VALUES ('a', CAST('Z001' AS BLOB))",
	} {
		name := fmt.Sprint("t", i)
		fillTextPairs(db, name, "text")
		db.Exec(fmt.Sprintf(change, name))
		wantTextPairs(t, connect(t, db).Table("", name), 200, 500, 1)
	}
}
