package dialecttest

import (
	"slices"
	"testing"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// ConformTable holds a database's tables to what they promise beyond
// [ConformReading]: keys, filters, lookups and ranges.
func ConformTable(t *testing.T, subject Subject) {
	t.Helper()
	f := Numbered(100, "a")
	table := subject.Open(t, f)
	t.Run("primary key", func(t *testing.T) {
		got := describe(t, table).Indexes
		if len(got) != 1 || !got[0].Unique || !slices.Equal(got[0].Columns, []string{"id"}) {
			t.Errorf("indexes = %v", got)
		}
	})
	t.Run("filter", func(t *testing.T) {
		sel := f.selection()
		sel.Where = "id < 2 OR a = 'a 2'"
		sameRows(t, Fixture{Columns: f.Columns, Rows: f.Rows[:3]}, scan(t, table, sel))
	})
	t.Run("find", func(t *testing.T) { findsKeys(t, table, f) })
	if slices.Contains(subject.Cannot, "ranges") {
		return
	}
	t.Run("ranges", func(t *testing.T) {
		edited := Numbered(100, "a")
		edited.Rows[50] = value.Row(Int(50), value.Of(value.Text, "a 50 "))
		splitsIntoRanges(t, table, subject.Open(t, edited), f)
	})
}

func findsKeys(t *testing.T, d dataset.Dataset, f Fixture) {
	finder, ok := d.(dataset.Finder)
	if !ok {
		t.Fatal("the table is no Finder")
	}
	if can, err := finder.CanFind(t.Context(), f.selection()); !can || err != nil {
		t.Fatalf("CanFind = %v, %v", can, err)
	}
	keys := []value.Cells{
		value.Row(Int(7)), value.Row(value.Of(value.Number, "8.00")), value.Row(Int(-1)), value.Row(value.Value{}),
		value.Row(value.Of(value.Number, "1e30")), value.Row(value.Of(value.Text, "it's no number")),
	}
	found := collect(t, func(sink dataset.Sink) error { return finder.Find(t.Context(), f.selection(), keys, sink) })
	wanted := Fixture{Columns: f.Columns, Rows: f.Rows[7:9]}
	sameRows(t, wanted, slices.DeleteFunc(found, func(row value.Cells) bool {
		return row.At(0).String() != "7" && row.At(0).String() != "8"
	}))
}

// splitsIntoRanges checks that ranges hold every row once, and that digests tell
// the one range in which the peer differs.
func splitsIntoRanges(t *testing.T, d, peer dataset.Dataset, f Fixture) {
	splitter, ok := d.(dataset.Chunker)
	if !ok {
		t.Fatal("the table is no Splitter")
	}
	split, err := splitter.Chunk(t.Context(), f.selection(), peer, f.selection())
	if err != nil || split.Readers[0] == nil {
		t.Fatalf("Split: %v: %s", err, split.Why)
	}
	const step = 10
	cuts, err := split.Readers[0].Boundaries(t.Context(), nil, step, 5)
	if err != nil || len(cuts) == 0 || len(cuts) > 5 {
		t.Fatalf("Cuts returned %d keys, %v", len(cuts), err)
	}
	ranges := []dataset.Range{{}}
	for i, cut := range cuts {
		ranges[i].To = cut
		ranges = append(ranges, dataset.Range{From: cut})
	}
	var fetched []value.Cells
	for i := range ranges {
		fetched = append(fetched, collect(t, func(sink dataset.Sink) error {
			return split.Readers[0].Fetch(t.Context(), ranges[i:i+1], sink)
		})...)
	}
	sameRows(t, f, fetched)
	if !split.Digests {
		return
	}

	own, err := split.Readers[0].Digests(t.Context(), ranges, len(f.Rows))
	require(t, err)
	other, err := split.Readers[1].Digests(t.Context(), ranges, len(f.Rows))
	require(t, err)
	var rows, differing int64
	for i := range ranges {
		rows += own[i].Rows
		if own[i].Sum == "" || own[i].Sum != other[i].Sum {
			differing++
		}
	}
	if rows != int64(len(f.Rows)) || differing != 1 {
		t.Errorf("digests count %d rows and differ in %d ranges, want %d and 1", rows, differing, len(f.Rows))
	}
}
