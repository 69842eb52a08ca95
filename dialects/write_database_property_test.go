package dialects_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
)

// Random databases with filters, partitions, inheritance, triggers, foreign keys and sequences are repaired. The
// oracle uses nothing of the product: it dumps the whole target with the driver, and applies the filters in Go.
func TestRandomDatabasesAreRepaired(t *testing.T) {
	eachPairing(t, usualPairings, func(t *testing.T, source, target *dialecttest.DB) {
		engines := pairing{source.Engine, target.Engine}
		stream := uint64(slices.Index(usualPairings, engines))
		for n := range *trials / 5 {
			t.Run(fmt.Sprint("seed ", *seed+n), func(t *testing.T) {
				d := newRandomDatabase(*seed+n, stream, engines)
				trial{t, d, source.For(t), target.For(t)}.run()
			})
		}
	})
}

// trial is one seed on one pairing.
type trial struct {
	t *testing.T
	*randomDatabase
	source, target *dialecttest.DB
}

func (tr trial) run() {
	defer func() {
		if tr.t.Failed() {
			tr.t.Log(tr.randomDatabase)
		}
	}()
	for side, db := range []*dialecttest.DB{tr.source, tr.target} {
		defer tr.drop(db)
		tr.create(db, side)
		tr.load(db, side)
	}
	sourceBefore, before := dumpOf(tr.source), dumpOf(tr.target)
	serial, serialDump := tr.repair(1), dumpOf(tr.target)

	tr.load(tr.target, 1)
	workers := 2 + tr.IntN(7)
	results, after := tr.repair(workers), dumpOf(tr.target)
	tr.wantDump(fmt.Sprint("the target after ", workers, " workers, beside 1"), after, serialDump)
	for i, result := range results {
		if got, want := verdict(result), verdict(serial[i]); got != want {
			tr.t.Errorf("%s: with %d workers %s\nbut with 1 %s", result.Name, workers, got, want)
		}
	}
	tr.wantDump("the source", dumpOf(tr.source), sourceBefore)
	tr.checkChanges(results, before, after)
	tr.checkVerdicts(results, after)
	tr.checkUndo(results, before)
	tr.checkSequences(before, after)
}

func (tr trial) repair(workers int) []*reconcile.PairResult {
	write := mirror(tr.t)
	write.Update, write.Delete = tr.update, tr.delete
	return tr.runPairs(write, reconcile.Tuning{Workers: workers, Memory: 1 << (12 + tr.IntN(12))})
}

// runPairs returns a result for each of the paired tables. None may fail.
func (tr trial) runPairs(write *reconcile.WriteOptions, tuning reconcile.Tuning) []*reconcile.PairResult {
	source := connect(tr.t, reconcile.Connection{URL: tr.source.URL})
	target := connect(tr.t, reconcile.Connection{URL: tr.target.URL})
	result := reconcile.Run(tr.t.Context(), tr.pairs(source, target, write), tuning)
	tr.t.Cleanup(result.Close)
	for _, pair := range result.Pairs {
		if pair.Err != nil {
			tr.t.Fatalf("%s: %v", pair.Name, pair.Err)
		}
	}
	return result.Pairs
}

// verdict spells all of a result that tuning must not change.
func verdict(r *reconcile.PairResult) string {
	rejections := slices.Sorted(strings.Lines(reasons(r)))
	return fmt.Sprintf("%s, %d remaining, %+v, %+v\n%s", r.Status, r.Remaining, r.Counts, r.Writes, rejections)
}

// dump holds the rows that each table of a database stores, in order. A partition's rows are under its table.
type dump map[string][]record

func dumpOf(db *dialecttest.DB) dump {
	list, from := "SELECT name FROM sqlite_schema WHERE type = 'table' AND name <> 'sqlite_sequence'", " FROM "
	if db.Engine == dialecttest.Postgres {
		list, from = "SELECT tablename FROM pg_tables WHERE schemaname = 'public'", " FROM ONLY "
	} else if db.Engine != dialecttest.SQLite {
		list = "SELECT table_name FROM information_schema.tables " +
			"WHERE table_schema = DATABASE() AND table_type = 'BASE TABLE'"
	}
	all := dump{}
	for _, stored := range db.Rows(list) {
		name, _, _ := strings.Cut(stored, "_")
		rows := all[name]
		for _, line := range db.Rows("SELECT " + recordColumns + from + stored) {
			rows = append(rows, parseRecord(line))
		}
		all[name] = sortRecords(rows)
	}
	return all
}

func parseRecord(line string) record {
	var r record
	values := strings.Split(line, "|")
	for i, field := range []*int{&r.tenant, &r.id, &r.code, &r.ref, &r.flag, &r.v} {
		*field, _ = strconv.Atoi(values[i]) // NULL gives 0.
	}
	r.at = values[len(values)-1]
	if r.at != "NULL" {
		r.at = "'" + strings.NewReplacer("T", " ", "Z", "").Replace(r.at) + "'"
	}
	return r
}

func sortRecords(rows []record) []record {
	slices.SortFunc(rows, func(a, b record) int { return cmp.Or(a.tenant-b.tenant, a.id-b.id, a.v-b.v) })
	return rows
}

func (tr trial) wantDump(what string, got, want dump) {
	tr.t.Helper()
	if len(got) != len(want) {
		tr.t.Errorf("%s has the tables %v", what, slices.Sorted(maps.Keys(got)))
	}
	for name, rows := range want {
		if !slices.Equal(got[name], rows) {
			tr.t.Errorf("%s: %s has %+v\nand lacks %+v", what, name, except(got[name], rows), except(rows, got[name]))
		}
	}
}

func except(rows, others []record) []record {
	return slices.DeleteFunc(slices.Clone(rows), func(r record) bool { return slices.Contains(others, r) })
}

// selects reports whether a row passes the filters of a side.
func (tb *randomTable) selects(side int, r record) bool {
	hidden := tb.hiddenFlag[side]
	return r.tenant == 1 && (hidden == 0 || r.flag != hidden) && (!tb.shared || r.v < sharedBound)
}

// difference is an id whose selected rows differ. The side that has none holds the zero record.
type difference struct {
	// event is the write that repairs it.
	event          int
	source, target record
}

// compare is the naive comparison of the source's rows with some rows of the target.
func (tb *randomTable) compare(target []record) (counts reconcile.Counts, differences []difference) {
	byID := map[int][2]record{}
	for side, rows := range [][]record{tb.rows[0], target} {
		for _, r := range rows {
			if tb.selects(side, r) {
				versions := byID[r.id]
				versions[side] = r
				byID[r.id] = versions
			}
		}
	}
	for id, versions := range byID {
		isRecent := func(r record) bool { return r.id == id && r.at == recentTime }
		switch s, t := versions[0], versions[1]; {
		case tb.since && !slices.ContainsFunc(tb.rows[0], isRecent) && t.at != recentTime:
		case s == t:
			counts.Add(reconcile.Counts{Source: 1, Target: 1, Equal: 1})
		case t == record{}:
			counts.Add(reconcile.Counts{Source: 1, Missing: 1})
			differences = append(differences, difference{onInsert, s, t})
		case s == record{}:
			counts.Add(reconcile.Counts{Target: 1, Extra: 1})
			differences = append(differences, difference{onDelete, s, t})
		default:
			counts.Add(reconcile.Counts{Source: 1, Target: 1, Changed: 1})
			differences = append(differences, difference{onUpdate, s, t})
		}
	}
	return counts, differences
}

// filtersAllow reports whether docs/filters.md lets a difference be repaired in a table that has the given rows.
func (tb *randomTable) filtersAllow(diff difference, target []record) bool {
	switch diff.event {
	case onInsert:
		held := slices.ContainsFunc(target, func(r record) bool { return r.id == diff.source.id && r.tenant == 1 })
		return !held && tb.selects(1, diff.source) && tb.defaultTenant <= 1
	case onDelete:
		return !slices.ContainsFunc(tb.rows[0], func(r record) bool {
			return r.id == diff.target.id && (tb.shared && r.v >= sharedBound || tb.ownFilter(0) == tb.ownFilter(1))
		})
	}
	return true
}

// foreignKeysAllow reports whether a difference could be repaired in a dump with no orphan and no cascade.
func (tr trial) foreignKeysAllow(tb *randomTable, diff difference, rows dump) bool {
	if tb.parent != nil && !tb.findsParent(diff.source, rows[tb.parent.name]) {
		return false
	}
	return diff.event == onInsert || !slices.ContainsFunc(tr.tables, func(child *randomTable) bool {
		return child.parent == tb && slices.ContainsFunc(rows[child.name], func(r record) bool {
			return r.ref != 0 && child.refersTo(r, diff.target) && !child.refersTo(r, diff.source)
		})
	})
}

// checkChanges holds that the target differs from its old dump by the repairs that the results
// count, and by what their triggers logged.
func (tr trial) checkChanges(results []*reconcile.PairResult, before, after dump) {
	want := maps.Clone(before)
	for i, tb := range tr.paired() {
		counts, _ := tb.compare(before[tb.name])
		if results[i].Counts != counts {
			tr.t.Errorf("%s: counted %+v, want %+v", tb.name, results[i].Counts, counts)
		}
		repaired, writes := tr.repairsMade(tb, before, after)
		if results[i].Writes != writes {
			tr.t.Errorf("%s: reported %+v, but did %+v\n%s", tb.name, results[i].Writes, writes, reasons(results[i]))
		}
		for _, diff := range repaired {
			want[tb.name] = except(want[tb.name], []record{diff.target})
			if diff.event != onDelete {
				want[tb.name] = sortRecords(append(want[tb.name], diff.source))
			}
			if tb.triggered {
				entry := tb.logEntry(diff.event, max(diff.source.id, diff.target.id))
				want[tr.log.name] = sortRecords(append(want[tr.log.name], entry))
			}
		}
	}
	tr.wantDump("the target", after, want)
}

// repairsMade returns the differences of a table that the run was allowed to repair and did. Every other one that it
// was asked to repair counts as rejected, and must have a cause. No row is gone or skipped, as nothing else writes.
func (tr trial) repairsMade(tb *randomTable, before, after dump) (repaired []difference, writes reconcile.Writes) {
	asked := []bool{onInsert: true, onUpdate: tr.update, onDelete: tr.delete}
	written := []*int64{onInsert: &writes.Inserted, onUpdate: &writes.Updated, onDelete: &writes.Deleted}
	_, differences := tb.compare(before[tb.name])
	for _, diff := range differences {
		done := slices.Contains(after[tb.name], diff.source)
		if diff.event == onDelete {
			done = !slices.Contains(after[tb.name], diff.target)
		}
		switch {
		case !asked[diff.event]:
		case !tb.filtersAllow(diff, before[tb.name]):
			writes.Rejected++
		case done:
			repaired = append(repaired, diff)
			*written[diff.event]++
		case tr.foreignKeysAllow(tb, diff, after):
			tr.t.Errorf("%s: nothing stands in the way of %+v", tb.name, diff)
		default:
			writes.Rejected++
		}
	}
	return repaired, writes
}

// checkVerdicts holds that a fresh audit agrees with the naive comparison, and that both find no
// difference where the run said equal or repaired.
func (tr trial) checkVerdicts(results []*reconcile.PairResult, after dump) {
	audits := tr.runPairs(nil, reconcile.Tuning{})
	for i, tb := range tr.paired() {
		counts, differences := tb.compare(after[tb.name])
		if audits[i].Counts != counts || (audits[i].Status == reconcile.StatusEqual) != (differences == nil) {
			tr.t.Errorf("%s: a fresh audit says %s, %+v; want %+v", tb.name, audits[i].Status, audits[i].Counts, counts)
		}
		if results[i].Status != reconcile.StatusDrift && differences != nil {
			tr.t.Errorf("%s: %s, but these differ: %+v", tb.name, results[i].Status, differences)
		}
	}
}

// checkUndo holds that one script restores every table but the log.
func (tr trial) checkUndo(results []*reconcile.PairResult, before dump) {
	i := slices.IndexFunc(results, func(r *reconcile.PairResult) bool {
		return r.Undo != "" || r.Writes.Updated+r.Writes.Deleted > 0
	})
	if i < 0 {
		return
	}
	undo(tr.t, tr.target, results[i])
	restored := dumpOf(tr.target)
	restored[tr.log.name] = nil
	tr.wantDump("the target after the undo", restored, before)
}

// checkSequences holds that each sequence gives the first of its own steps that is past every id inserted.
// Auto-numbering without a sequence also follows the old rows, so it only has to be past them.
func (tr trial) checkSequences(before, after dump) {
	highest := map[*sequence]int{}
	for _, tb := range tr.tables {
		for _, r := range after[tb.name] {
			if !slices.ContainsFunc(before[tb.name], func(old record) bool { return old.id == r.id }) {
				highest[tb.sequence] = max(highest[tb.sequence], r.id)
			}
		}
	}
	for _, tb := range tr.tables {
		s := tb.sequence
		if s == nil || tb.inherits != nil {
			continue
		}
		want := s.start
		for want <= highest[s] {
			want += s.step
		}
		got := tr.nextID(tb)
		if got < want || got > want && hasSequences(tr.target.Engine) {
			tr.t.Errorf("%s: after id %d was inserted the next is %d, want %d", tb.name, highest[s], got, want)
		}
	}
}

func (tr trial) nextID(tb *randomTable) int {
	query := "SELECT " + tb.sequence.next(tr.target.Engine)
	if !hasSequences(tr.target.Engine) {
		tr.target.Exec("INSERT INTO " + tb.name + " (code) VALUES (-1)")
		query = "SELECT id FROM " + tb.name + " WHERE code = -1"
	}
	id, err := strconv.Atoi(tr.target.Rows(query)[0])
	if err != nil {
		tr.t.Fatal(err)
	}
	return id
}
