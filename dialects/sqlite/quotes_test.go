package sqlite_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/dialects/sqlite"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

func TestDoubleQuotesAreNamesInOurStatements(t *testing.T) {
	t.Parallel()
	file := dialecttest.New(t, dialecttest.SQLite)
	file.Exec("CREATE TABLE t (id INTEGER PRIMARY KEY, `a\"``b`, gone); INSERT INTO t VALUES (1, 2, 3)")
	db := dialecttest.Open(t, sqlite.Open, file.URL)
	table := db.Table("", "t")
	dialecttest.WantRows(t, table, "1|2|3")
	dialecttest.WantRows(t, db.Query("SELECT \"a\"\"`b\", '\"it''s\"' /* ' */, [id] -- \"\n FROM \"t\""), `2|"it's"|1`)

	file.Exec("ALTER TABLE t DROP COLUMN gone")
	scan := func(column, where string) error {
		selection := dataset.Selection{Columns: []string{column}, Where: where}
		return table.Scan(t.Context(), selection, func(value.Cells) error { return nil })
	}
	_, misspelt := db.Query(`SELECT "gone" FROM t`).Describe(t.Context())
	for i, err := range []error{scan("gone", ""), scan("id", `"gone" <> 1`), misspelt} {
		if !strings.Contains(fmt.Sprint(err), "no such column: gone") {
			t.Errorf("%d: error = %v", i, err)
		}
	}
}
