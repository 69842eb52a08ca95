package repair_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/internal/memtable"
)

func TestOnlyTheOperationsAskedForAreMade(t *testing.T) {
	for name, c := range map[string]struct {
		update, delete bool
		status         reconcile.Status
		writes         reconcile.Writes
		rows           []row
	}{
		"insert": {
			status: reconcile.StatusDrift, writes: reconcile.Writes{Inserted: 1},
			rows: []row{{"1", "a"}, {"2", "old"}, {"3", "c"}, {"4", "d"}},
		},
		"update": {
			update: true, status: reconcile.StatusDrift, writes: reconcile.Writes{Inserted: 1, Updated: 1},
			rows: []row{{"1", "a"}, {"2", "new"}, {"3", "c"}, {"4", "d"}},
		},
		"delete": {
			delete: true, status: reconcile.StatusDrift, writes: reconcile.Writes{Inserted: 1, Deleted: 1},
			rows: []row{{"1", "a"}, {"2", "old"}, {"3", "c"}},
		},
		"all": {
			update: true, delete: true,
			status: reconcile.StatusRepaired, writes: reconcile.Writes{Inserted: 1, Updated: 1, Deleted: 1},
			rows: []row{{"1", "a"}, {"2", "new"}, {"3", "c"}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			source, target := drifted()
			pair := mirroring(t, source, target)
			pair.Write.Update, pair.Write.Delete = c.update, c.delete
			expect(t, run(t, pair), c.status, c.writes)
			expectRows(t, target, c.rows...)
		})
	}
}

func TestAScriptWritesNothingUntilItIsRun(t *testing.T) {
	source, target := drifted()
	before := target.Rows()
	var script strings.Builder
	pair := mirroring(t, source, target)
	pair.Write.Script = &script
	expect(t, run(t, pair), reconcile.StatusDrift, reconcile.Writes{})
	expectRows(t, target, before...)
	if err := memtable.RunScript(script.String(), target); err != nil {
		t.Fatal(err)
	}
	expectRows(t, target, source.Rows()...)
}

func TestADryRunOnlyCounts(t *testing.T) {
	source, target := drifted()
	pair := mirroring(t, source, target)
	pair.Write.DryRun = true
	planned := run(t, pair).Planned
	want := reconcile.Writes{Inserted: 1, Updated: 1, Deleted: 1}
	if planned == nil || *planned != want || target.Calls(memtable.Begin) > 0 {
		t.Errorf("planned %+v, in %d transactions", planned, target.Calls(memtable.Begin))
	}
}

func TestTooManyDeletesStopEveryWrite(t *testing.T) {
	source, target := drifted()
	before := target.Rows()
	pair := mirroring(t, source, target)
	pair.Write.MaxDeletes = nil
	expect(t, run(t, pair), reconcile.StatusError, reconcile.Writes{})
	expectRows(t, target, before...)

	pair.Write.MaxDeletes = &reconcile.DeleteLimit{Rows: 1}
	expect(t, run(t, pair), reconcile.StatusRepaired, reconcile.Writes{Inserted: 1, Updated: 1, Deleted: 1})
}

func refuseBad(r row) string {
	if r[1] == "bad" {
		return "a check fails"
	}
	return ""
}

func alterBad(r row) row { return row{r[0], strings.ReplaceAll(r[1], "bad", "altered")} }

func TestARejectedRowStopsNoOther(t *testing.T) {
	for name, c := range map[string]struct {
		value, reason string
		restrict      func(*memtable.Table)
	}{
		"constraint": {"bad", "a check fails", func(t *memtable.Table) { t.Refuse = refuseBad }},
		"trigger":    {"bad", `"altered" for "bad"`, func(t *memtable.Table) { t.Store = alterBad }},
		"length":     {"bad", `"ba" for "bad"`, func(t *memtable.Table) { t.Columns[1].Type.Length = 2 }},
		"not null":   {memtable.Null, "not allowed", func(t *memtable.Table) { t.Columns[1].Nullable = false }},
	} {
		source := table(row{"1", "a"}, row{"2", c.value}, row{"3", "c"})
		t.Run(name+" on insert", func(t *testing.T) {
			target := table()
			c.restrict(target)
			result := run(t, appending(source, target))
			expect(t, result, reconcile.StatusDrift, reconcile.Writes{Inserted: 2, Rejected: 1})
			expectRejection(t, result, "2", c.reason)
			expectRows(t, target, row{"1", "a"}, row{"3", "c"})
		})
		t.Run(name+" on update", func(t *testing.T) {
			target := table(memtable.Numbered(1, 3)...)
			c.restrict(target)
			result := run(t, mirroring(t, source, target))
			expect(t, result, reconcile.StatusDrift, reconcile.Writes{Updated: 2, Rejected: 1})
			expectRejection(t, result, "2", c.reason)
			expectRows(t, target, row{"1", "a"}, row{"2", "v2"}, row{"3", "c"})
			undo(t, result, target)
			expectRows(t, target, memtable.Numbered(1, 3)...)
		})
	}
}

func TestARepeatedKeyIsNotWritten(t *testing.T) {
	source, target := table(row{"1", "a"}, row{"1", "b"}, row{"2", "c"}), table()
	source.Indexes = nil
	expect(t, run(t, appending(source, target)), reconcile.StatusDrift, reconcile.Writes{Inserted: 1, Rejected: 2})
	expectRows(t, target, row{"2", "c"})
}

func TestTheSourceIsReadAgainBeforeAWrite(t *testing.T) {
	source, target := table(memtable.Numbered(1, 2)...), table(row{"3", "c"})
	source.Before = on(memtable.Find, 1, func() error {
		source.Put(row{"1", "newer"})
		source.Remove("2")
		source.Put(row{"3", "c"})
		return nil
	})
	result := run(t, mirroring(t, source, target))
	expect(t, result, reconcile.StatusRepaired, reconcile.Writes{Inserted: 1, Gone: 1, Skipped: 1})
	expectRows(t, target, row{"1", "newer"}, row{"3", "c"})
}

func TestTheApplicationsWritesToTheTargetAreKept(t *testing.T) {
	source, target := drifted()
	target.Before = on(memtable.Begin, 1, func() error {
		for _, key := range []string{"2", "3", "4"} {
			target.Put(row{key, "theirs"})
		}
		return nil
	})
	expect(t, run(t, mirroring(t, source, target)), reconcile.StatusDrift, reconcile.Writes{Rejected: 3})
	expectRows(t, target, row{"1", "a"}, row{"2", "theirs"}, row{"3", "theirs"}, row{"4", "theirs"})
}

func TestUndoRestoresTheTarget(t *testing.T) {
	source, target := drifted()
	before := target.Rows()
	result := run(t, mirroring(t, source, target))
	expectRows(t, target, source.Rows()...)
	undo(t, result, target)
	expectRows(t, target, before...)
}

func TestRowsLargerThanABatchAreWrittenAndUndone(t *testing.T) {
	t.Parallel()
	large := strings.Repeat("v", 9<<20)
	source := table(row{"1", large + "a"}, row{"2", "small"}, row{"3", large + "c"}, row{"4", large + "d"})
	target := table(row{"3", large + "x"}, row{"4", "small"}, row{"5", large + "e"})
	before, result := target.Rows(), run(t, mirroring(t, source, target))
	expect(t, result, reconcile.StatusRepaired, reconcile.Writes{Inserted: 2, Updated: 2, Deleted: 1})
	if !slices.EqualFunc(target.Rows(), source.Rows(), slices.Equal) {
		t.Error("the target is not as the source")
	}
	undo(t, result, target)
	if !slices.EqualFunc(target.Rows(), before, slices.Equal) {
		t.Error("the undo has not restored the target")
	}
}
