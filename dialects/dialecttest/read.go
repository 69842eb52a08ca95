package dialecttest

import (
	"slices"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

// Open returns the database that an engine's package opens at a URL, and closes it when the test ends.
func Open[D dataset.Database](t *testing.T, open func(dataset.Connection) (D, error), url string) D {
	t.Helper()
	db, err := open(dataset.Connection{URL: url})
	require(t, err)
	t.Cleanup(func() { require(t, db.Close()) })
	return db
}

// WantRows checks all of a dataset's rows, sorted, each as its values joined by |.
func WantRows(t *testing.T, d dataset.Dataset, want ...string) {
	t.Helper()
	var got []string
	for _, row := range scan(t, d, Fixture{Columns: describe(t, d).Columns}.selection()) {
		var cells []string
		for _, v := range row.All() {
			cells = append(cells, v.String())
		}
		got = append(got, strings.Join(cells, "|"))
	}
	slices.Sort(got)
	if !slices.Equal(got, want) {
		t.Errorf("read %q, want %q", got, want)
	}
}
