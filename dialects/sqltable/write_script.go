package sqltable

import (
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile"
)

func (w *writer) AppendScript(dst []byte, changes []reconcile.Change, undo bool) []byte {
	b := &statements{writer: w, script: true}
	dst = append(dst, w.syntax.ScriptBegin...)
	if undo {
		dst = append(dst, w.syntax.UndoBegin...)
	}
	if len(changes) == 0 {
		dst = append(dst, w.creation()+";\n"...)
	}
	for n := 1; len(changes) > 0; changes = changes[n:] {
		switch change := changes[0]; {
		case change.Old == nil && undo:
			columns := b.written(change.New)
			there, _ := b.matching([]reconcile.Change{{Old: change.New}})
			dst = b.appendRow(append(dst, b.insertHead(columns)+" SELECT "...), columns, change.New)
			dst = append(dst, " FROM (SELECT 1) AS one WHERE NOT EXISTS (SELECT 1 FROM "+w.view.Relation.From+" WHERE "+there+")"...)
		case change.Old == nil:
			dst, n = b.appendNext(dst, changes)
		default:
			dst, n = b.appendNext(dst, changes)
			dst = w.appendGuards(dst, change, undo)
		}
		dst = append(dst, ";\n"...)
	}
	for _, counter := range w.Counters {
		if !undo && w.moves(counter) {
			dst = append(dst, strings.Join(counter.Advance, ";\n")+";\n"...)
		}
	}
	return append(dst, "COMMIT;\n"...)
}

// appendGuards makes an update or a delete pass over a row that others refer to and,
// unless it is an undo, one in which the values that it would destroy are no longer those read.
func (w *writer) appendGuards(dst []byte, change reconcile.Change, undo bool) []byte {
	for i, v := range change.Old.All() {
		if c := w.columns[i]; !undo && !slices.Contains(w.view.Key, c) && (change.New == nil || slices.Contains(change.Columns, i)) {
			dst = append(dst, " AND "+w.same(c, v)...)
		}
	}
	for _, key := range w.Children {
		if w.disturbs(change, key) {
			dst = append(dst, " AND NOT "+w.referred(key, true)...)
		}
	}
	return dst
}
