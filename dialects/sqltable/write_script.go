package sqltable

import (
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

func (w *writer) AppendScript(dst []byte, changes []dataset.Change, undo bool) []byte {
	b := &statements{writer: w, script: true}
	dst = append(dst, w.syntax.ScriptBegin...)
	if undo {
		dst = append(dst, w.syntax.UndoBegin...)
	}
	if len(changes) == 0 {
		dst = append(dst, w.creation()+";\n"...)
	}
	var guarded []guard
	for _, key := range w.Children {
		guarded = append(guarded, guard{key, w.disturbs(key)})
	}
	for n, left := 1, changes; len(left) > 0; left = left[n:] {
		switch change := left[0]; {
		case change.Old == nil && undo:
			columns := b.written(change.New)
			there, _ := b.matching([]value.Cells{change.New})
			dst = b.appendRow(append(dst, b.insertHead(columns)+" SELECT "...), columns, change.New)
			dst = append(
				dst,
				" FROM (SELECT 1) AS one WHERE NOT EXISTS (SELECT 1 FROM "+w.view.From+" WHERE "+there+")"...)
		case change.Old == nil:
			dst, n = b.appendNext(dst, left)
		default:
			dst, n = b.appendNext(dst, left)
			dst = w.appendGuards(dst, change, guarded, undo)
		}
		dst = append(dst, ";\n"...)
	}
	var last []string
	if undo {
		last = b.undoAssertions(changes, guarded)
	} else {
		furthest := furthestWritten{}
		furthest.note(w, changes)
		last = furthest.advances(w.Counters)
	}
	return append(dst, strings.Join(append(last, "COMMIT;\n"), ";\n")...)
}

// guard is a foreign key that refers to the table, with the test for the changes that disturb it.
type guard struct {
	key      ForeignKey
	disturbs func(dataset.Change) bool
}

// appendGuards makes an update or a delete pass over a row that others refer to and,
// unless it is an undo, one in which the values that it would destroy are no longer those read.
func (w *writer) appendGuards(dst []byte, change dataset.Change, guards []guard, undo bool) []byte {
	for i, v := range change.Old.All() {
		// Under a filter, a row whose other columns have changed may have left it.
		destroyed := change.New == nil || slices.Contains(change.Columns, i)
		decides := w.filtered != nil && len(mentioned(w.filtered.Filter, w.columns[i:i+1])) > 0
		if c := w.columns[i]; !undo && !slices.Contains(w.view.Key, c) &&
			(destroyed && i < len(w.view.Columns) || decides) {
			dst = append(dst, " AND "+w.same(c, v)...)
		}
	}
	for _, g := range guards {
		if g.disturbs(change) {
			dst = append(dst, " AND NOT "+w.referred(g.key, true)...)
		}
	}
	return dst
}

// undoAssertions returns statements that fail if an undo has passed over a row: one that
// was to be set back and is gone, or one that it left alone because other rows now refer to it.
func (b *statements) undoAssertions(changes []dataset.Change, guards []guard) (statements []string) {
	assert := func(broken, message string) {
		text := value.Of(value.Text, "the undo has stopped: "+message)
		statements = append(
			statements,
			b.dialect.Assert(broken, string(b.dialect.AppendValue(nil, &Column{}, text, true))),
		)
	}
	table := b.view.Relation.Name
	for group := range slices.Chunk(changes, statementRows) {
		var restored []value.Cells
		var spared []string
		for _, change := range group {
			if change.Old != nil && change.New != nil {
				restored = append(restored, change.New)
			}
			if change.Old != nil && slices.ContainsFunc(guards, func(g guard) bool { return g.disturbs(change) }) {
				there, _ := b.matching([]value.Cells{change.Old})
				spared = append(spared, "("+dataset.AllOf(there, b.holds(change.Old, change.Columns))+")")
			}
		}
		if len(spared) > 0 {
			assert("EXISTS (SELECT 1 FROM "+b.view.From+" WHERE "+strings.Join(spared, " OR ")+")",
				"other rows now refer to a row of "+table)
		}
		if len(restored) > 0 {
			all, _ := b.matching(restored)
			assert(fmt.Sprintf("(SELECT count(*) FROM %s WHERE %s) < %d", b.view.From, all, len(restored)),
				"a row of "+table+" that was updated is no longer there")
		}
	}
	return statements
}
