package dialecttest

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Subject is a kind of dataset under test.
type Subject struct {
	// Open stores a fixture in a new dataset.
	Open func(*testing.T, Fixture) dataset.Dataset
	// Cannot names the subtests that need a fixture or a power that this kind of dataset lacks.
	Cannot []string
}

// ConformReading holds a kind of dataset to the contract of [dataset.Dataset].
func ConformReading(t *testing.T, subject Subject) {
	t.Helper()
	run := func(name string, f Fixture, check func(*testing.T, dataset.Dataset, Fixture)) {
		if !slices.Contains(subject.Cannot, name) {
			t.Run(name, func(t *testing.T) { check(t, subject.Open(t, f), f) })
		}
	}
	for _, sample := range slices.Concat(Everyday, rarer) {
		run(sample.Name, sample.fixture(), readsBack)
	}
	run("names", Numbered(2, "order", `a"b`, "a`b", "Größe", "x?", "a:b", "two words"), readsBack)
	run("no rows", Numbered(0, "a"), func(t *testing.T, d dataset.Dataset, f Fixture) {
		sameRows(t, f, scan(t, d, f.selection()))
	})
	run("many rows", Numbered(3000, "a", "b"), func(t *testing.T, d dataset.Dataset, f Fixture) {
		readsBack(t, d, f)
		t.Run("some columns", func(t *testing.T) { readsSomeColumns(t, d, f) })
		t.Run("at once", func(t *testing.T) { readsAtOnce(t, d, f) })
		t.Run("cut short", func(t *testing.T) { reportsAShortRead(t, d, f) })
	})
	run("identity", Numbered(1, "a"), func(t *testing.T, d dataset.Dataset, f Fixture) {
		own, twin := describe(t, d).Identity, describe(t, subject.Open(t, f)).Identity
		if own == "" || own == twin || own != describe(t, d).Identity {
			t.Errorf("a dataset has the identity %q, and its copy %q", own, twin)
		}
	})
}

func readsBack(t *testing.T, d dataset.Dataset, f Fixture) {
	if got := (Fixture{Columns: describe(t, d).Columns}).Names(); !slices.Equal(got, f.Names()) {
		t.Fatalf("columns = %q, want %q", got, f.Names())
	}
	sameRows(t, f, scan(t, d, f.selection()))
	ConformRawScan(t, d, f.selection())
}

// ConformRawScan holds a [dataset.RawScanner]'s records and errors to the cells and errors that a scan gives.
func ConformRawScan(t *testing.T, d dataset.Dataset, sel dataset.Selection) {
	t.Helper()
	scanner, ok := d.(dataset.RawScanner)
	if !ok || len(sel.Key) == 0 {
		return
	}
	raw := scanner.RawScan(t.Context(), sel)
	if raw == nil {
		return
	}
	var got, want []value.Cells
	decode := raw.NewDecoder()
	err := raw.Scan(t.Context(), func(_ value.Cells, record []byte) error {
		got = append(got, slices.Clone(decode(record)))
		return nil
	})
	wantErr := d.Scan(t.Context(), sel, func(row value.Cells) error {
		want = append(want, slices.Clone(row))
		return nil
	})
	if fmt.Sprint(err) != fmt.Sprint(wantErr) || !slices.EqualFunc(got, want, slices.Equal) {
		t.Errorf("unpacked %.200q, %v; want %.200q, %v", got, err, want, wantErr)
	}
}

func readsSomeColumns(t *testing.T, d dataset.Dataset, f Fixture) {
	want := Fixture{Columns: []dataset.Column{f.Columns[2], f.Columns[0]}}
	for _, row := range f.Rows {
		want.Rows = append(want.Rows, row.Pick(nil, []int{2, 0}))
	}
	sel := dataset.Selection{Columns: want.Names(), Key: []int{1}}
	sameRows(t, want, scan(t, d, sel))
	ConformRawScan(t, d, sel)
}

func readsAtOnce(t *testing.T, d dataset.Dataset, f Fixture) {
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() { sameRows(t, f, scan(t, d, f.selection())) })
	}
	readers.Wait()
}

func reportsAShortRead(t *testing.T, d dataset.Dataset, f Fixture) {
	full, calls := errors.New("the sink is full"), 0
	err := d.Scan(t.Context(), f.selection(), func(value.Cells) error { calls++; return full })
	if !errors.Is(err, full) || calls != 1 {
		t.Errorf("a failing sink was called %d times, and Scan returned %v", calls, err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	calls = 0
	err = d.Scan(ctx, f.selection(), func(value.Cells) error { calls++; cancel(); return nil })
	if err == nil && calls < len(f.Rows) {
		t.Errorf("a cancelled Scan passed %d of %d rows and returned nil", calls, len(f.Rows))
	}
	sameRows(t, f, scan(t, d, f.selection()))
}

func (f Fixture) selection() dataset.Selection {
	sel := dataset.Selection{Columns: f.Names()}
	for i := range f.Key {
		sel.Key = append(sel.Key, i)
	}
	return sel
}

func describe(t *testing.T, d dataset.Dataset) dataset.Schema {
	t.Helper()
	schema, err := d.Describe(t.Context())
	require(t, err)
	return schema
}

func scan(t *testing.T, d dataset.Dataset, sel dataset.Selection) []value.Cells {
	t.Helper()
	return collect(t, func(sink dataset.Sink) error { return d.Scan(t.Context(), sel, sink) })
}

func collect(t *testing.T, read func(dataset.Sink) error) []value.Cells {
	t.Helper()
	var rows []value.Cells
	if err := read(func(row value.Cells) error { rows = append(rows, slices.Clone(row)); return nil }); err != nil {
		t.Error(err)
	}
	return rows
}

// canonical is the same for two rows exactly when they hold the same values in the fixture's types.
func (f Fixture) canonical(row value.Cells) string {
	var key []byte
	for i, v := range row.All() {
		key = f.Columns[i].Type.Domain().AppendKey(key, v)
	}
	return string(key)
}

// sameRows checks that got is the fixture's rows, in any order.
func sameRows(t *testing.T, want Fixture, got []value.Cells) {
	t.Helper()
	unread := map[string]int{}
	for _, row := range want.Rows {
		unread[want.canonical(row)]++
	}
	for _, row := range got {
		unread[want.canonical(row)]--
		if unread[want.canonical(row)] < 0 {
			t.Errorf("read %.80q, which was not stored", row.Values(nil))
			return
		}
	}
	if len(got) != len(want.Rows) {
		t.Errorf("read %d rows, want %d", len(got), len(want.Rows))
	}
}
