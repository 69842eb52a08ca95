package repair_test

import (
	"fmt"
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/internal/memtable"
)

// chain returns tables that each have one row, which refers to that of the table before.
func chain(length int, key string) []*memtable.Table {
	tables := []*memtable.Table{memtable.New("t0").Add(row{key})}
	for i := 1; i < length; i++ {
		tables = append(tables, memtable.New(fmt.Sprint("t", i)).Refer("parent", tables[i-1]).Add(row{key, key}))
	}
	return tables
}

func TestParentsAreInsertedFirstAndDeletedLast(t *testing.T) {
	sources, targets := chain(4, "1"), chain(4, "2")
	var pairs []reconcile.Pair
	for _, i := range []int{2, 3, 0, 1} {
		pairs = append(pairs, mirroring(t, sources[i], targets[i]))
	}
	results := runAll(t, pairs...)
	for _, result := range results {
		expect(t, result, reconcile.StatusRepaired, reconcile.Writes{Inserted: 1, Deleted: 1})
	}
	for i, target := range targets {
		expectRows(t, target, sources[i].Rows()...)
		if target.Calls(memtable.Apply) != 2 {
			t.Errorf("%s took %d tries for an insert and a delete", target, target.Calls(memtable.Apply))
		}
	}
	undo(t, results[0], targets...)
	for i, original := range chain(4, "2") {
		expectRows(t, targets[i], original.Rows()...)
	}
}

func TestAParentWithChildrenIsNotDeleted(t *testing.T) {
	targets := chain(2, "1")
	result := run(t, mirroring(t, memtable.New("t0"), targets[0]))
	expect(t, result, reconcile.StatusDrift, reconcile.Writes{Rejected: 1})
	expectRejection(t, result, "1", "other rows refer to it")
	expectRows(t, targets[0], row{"1"})
}

// lineage returns a table of 40 rows with keys from first on, each the child of another, in a random order of keys.
func lineage(seed uint64, first int) *memtable.Table {
	tree := memtable.New("tree")
	tree.Refer("parent", tree)
	parent := memtable.Null
	for _, i := range rand.New(rand.NewPCG(seed, 0)).Perm(40) {
		key := strconv.Itoa(first + i)
		tree.Add(row{key, parent})
		parent = key
	}
	return tree
}

func TestRowsThatReferToTheirOwnTableAreOrdered(t *testing.T) {
	for seed := range uint64(3) {
		source, target := lineage(seed, 0), lineage(seed, 100)
		before := target.Rows()
		result := run(t, mirroring(t, source, target))
		expect(t, result, reconcile.StatusRepaired, reconcile.Writes{Inserted: 40, Deleted: 40})
		expectRows(t, target, source.Rows()...)
		undo(t, result, target)
		expectRows(t, target, before...)
	}
}

func TestTablesThatReferToEachOtherTakeSeveralRounds(t *testing.T) {
	cycle := func() (a, b *memtable.Table) {
		a, b = memtable.New("a"), memtable.New("b")
		return a.Refer("b", b), b.Refer("a", a)
	}
	sourceA, sourceB := cycle()
	sourceA.Add(row{"1", memtable.Null}, row{"2", "1"}, row{"3", "9"})
	sourceB.Add(row{"1", "1"}, row{"2", "2"})
	targetA, targetB := cycle()
	results := runAll(t, appending(sourceA, targetA), appending(sourceB, targetB))
	expect(t, results[0], reconcile.StatusDrift, reconcile.Writes{Inserted: 2, Rejected: 1})
	expectRejection(t, results[0], "3", "its parent is missing")
	expect(t, results[1], reconcile.StatusRepaired, reconcile.Writes{Inserted: 2})
	expectRows(t, targetA, sourceA.Rows()[:2]...)
}
