package sqltable_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects"
	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

func open(t *testing.T, c dataset.Connection) dataset.Database {
	t.Helper()
	db, err := dialects.OpenDatabase(c)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db
}

func connect(t *testing.T, db *dialecttest.DB) dataset.Database {
	t.Helper()
	return open(t, dataset.Connection{URL: db.URL})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("error = %v, want one with %q", err, part)
	}
}

// pair is the selection of the tests' usual table, whose key is id.
var pair = dataset.Selection{Columns: []string{"id", "v"}, Key: []int{0}}

// fill creates the usual table, with a row for each SQL value.
func fill(db *dialecttest.DB, table, columnType string, values ...string) {
	rows := make([]string, len(values))
	for i, v := range values {
		rows[i] = fmt.Sprintf("(%d, %s)", i, v)
	}
	db.Exec(
		fmt.Sprintf(
			"CREATE TABLE %[1]s (id int PRIMARY KEY, v %[2]s); INSERT INTO %[1]s VALUES %[3]s",
			table,
			columnType,
			strings.Join(rows, ", "),
		),
	)
}

// gather returns the rows that read passes on, sorted, each as its values joined by |.
func gather(read func(dataset.Sink) error) (rows []string, err error) {
	err = read(func(row value.Cells) error {
		var cells []string
		for _, v := range row.All() {
			cells = append(cells, v.String())
		}
		rows = append(rows, strings.Join(cells, "|"))
		return nil
	})
	slices.Sort(rows)
	return rows, err
}

func scan(t *testing.T, d dataset.Dataset, sel dataset.Selection) ([]string, error) {
	t.Helper()
	return gather(func(sink dataset.Sink) error { return d.Scan(t.Context(), sel, sink) })
}

func wantRows(t *testing.T, d dataset.Dataset, sel dataset.Selection, want ...string) {
	t.Helper()
	if got, err := scan(t, d, sel); err != nil || !slices.Equal(got, want) {
		t.Errorf("read %q, %v, want %q", got, err, want)
	}
}

func split(t *testing.T, a, b dataset.Dataset, sel dataset.Selection) dataset.Chunking {
	t.Helper()
	s, err := a.(dataset.Chunker).Chunk(t.Context(), sel, b, sel)
	must(t, err)
	return s
}
