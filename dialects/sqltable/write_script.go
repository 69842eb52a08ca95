package sqltable

import (
	"slices"
	"strconv"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// maxScalarBytes is more than the text of any number or time.
const maxScalarBytes = 128

// AppendScript implements [dataset.Writer].
func (w *writer) AppendScript(dst []byte, changes []dataset.Change, undo bool) []byte {
	b := &statements{writer: w, script: true}
	dst = append(dst, w.syntax.ScriptBegin...)
	zone := w.zone
	if undo {
		dst, zone = append(dst, w.syntax.UndoBegin...), w.undoZone
	}
	if zone != "" {
		dst = append(dst, w.dialect.(Zoner).SetZone(zone)+";\n"...)
	}
	// The checks at the end look only at compared columns, in which a row that has taken a key may be the same.
	if undo && changes[0].Operation() == dataset.Insert && len(w.columns) > len(w.view.Columns) {
		dst = b.appendAssertions(dst, changes, b.keyTaken)
	}
	if len(changes) == 0 {
		dst = append(dst, w.creation()+";\n"...)
	}
	var guards []referenceGuard
	for _, key := range w.Children {
		guards = append(guards, referenceGuard{w.disturbs(key), " AND NOT " + w.referred(key, true)})
	}
	for n, left := 1, changes; len(left) > 0; left = left[n:] {
		change := left[0]
		dst = b.appendVariables(dst, change)
		switch {
		case change.Operation() == dataset.Insert && undo:
			dst = b.appendReinsert(dst, change.New)
		case change.Operation() == dataset.Insert:
			dst, n = b.appendNext(dst, left)
		default:
			dst, n = b.appendNext(dst, left)
			dst = w.appendGuards(dst, change, guards, undo)
		}
		dst = append(dst, ";\n"...)
	}
	if undo {
		return append(b.appendAssertions(dst, changes, b.undoFailure), "COMMIT;\n"...)
	}
	furthest := furthestWritten{}
	furthest.note(w, changes)
	return append(dst, strings.Join(append(furthest.advances(w.Sequences), "COMMIT;\n"), ";\n")...)
}

// appendVariables moves the large values of a change into variables, if its statement might otherwise be too long.
func (b *statements) appendVariables(dst []byte, change dataset.Change) []byte {
	b.variables = nil
	// A literal takes up to twice its value's size, and half of the statement is left for its conditions.
	pieceBytes := b.MaxStatementBytes / 4
	setter, ok := b.dialect.(VariableSetter)
	if !ok || pieceBytes == 0 || len(change.New) <= pieceBytes {
		return dst
	}
	b.variables = map[*Column]string{}
	for i, v := range change.New.All() {
		c := b.columns[i]
		written := !c.Generated && (change.Operation() == dataset.Insert || slices.Contains(change.Columns, i))
		if written && len(v.Bytes) > max(pieceBytes/len(b.columns), maxScalarBytes) {
			dst, b.variables[c] = setter.AppendVariable(dst, len(b.variables), c, v, pieceBytes)
		}
	}
	return dst
}

// refuseUnrestorable refuses the updates and deletes that would destroy a value too large for any script to put back.
// A table can hold one from a time when the server's limit was higher.
func (w *writer) refuseUnrestorable(left *pending) {
	var found []int
	for n, change := range left.changes {
		if w.MaxStatementBytes == 0 || len(change.Old) <= w.MaxStatementBytes {
			continue
		}
		for i, v := range change.Old.All() {
			destroyed := change.Operation() == dataset.Delete || slices.Contains(change.Columns, i)
			if destroyed && !w.columns[i].Generated && len(v.Bytes) > w.MaxStatementBytes {
				found = append(found, n)
			}
		}
	}
	left.refuseAt(found, dataset.Refusal{
		Reason: "the undo script could not restore a value that is larger than the server's max_allowed_packet",
	})
}

// appendReinsert appends an insert that does nothing if the table has the row's key, so that it can run twice.
func (b *statements) appendReinsert(dst []byte, row value.Cells) []byte {
	columns := b.written(row)
	there, _ := b.matching([]value.Cells{row})
	dst = GrowForValues(dst, row.Values(nil))
	dst = b.appendRow(append(dst, b.insertHead(columns)+" SELECT "...), columns, row)
	return append(dst, " FROM (SELECT 1) AS one WHERE NOT EXISTS (SELECT 1 FROM "+b.view.From+" WHERE "+there+")"...)
}

// referenceGuard keeps a statement from a row that others refer to by one foreign key.
type referenceGuard struct {
	applies   func(dataset.Change) bool
	condition string
}

// appendGuards makes an update or a delete pass over a row that others refer to, and over one in
// which the values that it would destroy are no longer those of the change.
func (w *writer) appendGuards(dst []byte, change dataset.Change, guards []referenceGuard, undo bool) []byte {
	var unchanged []int
	// The undo of an update that cannot roll back is saved first, before the stored values are known.
	if !undo || !w.NonTransactional || change.Operation() == dataset.Delete {
		unchanged = w.affected(change)
	}
	if w.filtered != nil && !undo {
		// A row whose other columns have changed may have left the filter.
		for _, c := range mentioned(w.filtered.Filter, w.columns) {
			if i := slices.Index(w.columns, c); !slices.Contains(w.view.Key, c) && !slices.Contains(unchanged, i) {
				unchanged = append(unchanged, i)
			}
		}
	}
	if len(unchanged) > 0 {
		dst = appendAll(dst, " AND ", w.holds(change.Old, unchanged))
	}
	for _, guard := range guards {
		if guard.applies(change) {
			dst = append(dst, guard.condition...)
		}
	}
	return dst
}

// affected returns the positions of the compared columns, but for the key, whose values a change writes or deletes.
// Ignored columns are left out, as triggers may set them.
func (w *writer) affected(change dataset.Change) (positions []int) {
	for i, c := range w.view.Columns {
		_, set := slices.BinarySearch(change.Columns, i)
		if !c.Generated && !slices.Contains(w.view.Key, c) && (set || change.Operation() != dataset.Update) {
			positions = append(positions, i)
		}
	}
	return positions
}

// failure returns the condition under which the undo of some changes, all of one kind, must stop, and the problem
// that it then names.
type failure func(changes []dataset.Change) (condition, problem string)

// appendAssertions appends statements that end in an error if a failure's condition holds for any of the changes.
func (b *statements) appendAssertions(dst []byte, changes []dataset.Change, failed failure) []byte {
	for len(changes) > 0 {
		n := statementSize(changes)
		broken, problem := failed(changes[:n])
		// MySQL shows a message only as far as its first comma.
		message := value.Of(value.Text, "the undo has stopped: a row of "+b.view.Relation.Name+problem)
		literal := string(b.dialect.AppendValue(nil, &Column{}, message, true))
		dst, changes = appendAll(dst, b.dialect.Assert(broken, literal), ";\n"), changes[n:]
	}
	return dst
}

// keyTaken is the [failure] that a row to put back has its key held by one with other values in an uncompared column.
func (b *statements) keyTaken(changes []dataset.Change) (condition, problem string) {
	var uncompared []int
	for i := len(b.view.Columns); i < len(b.columns); i++ {
		if !b.columns[i].Generated {
			uncompared = append(uncompared, i)
		}
	}
	all, each := b.matching(newRows(changes))
	for i, change := range changes {
		each[i] = dataset.AllOf(each[i], b.holds(change.New, uncompared))
	}
	return "EXISTS (SELECT 1 FROM " + b.view.From + " WHERE " + all + " AND (" + strings.Join(each, " OR ") +
		") IS NOT TRUE)", " that was deleted cannot be put back: another row has its key"
}

func newRows(changes []dataset.Change) []value.Cells {
	rows := make([]value.Cells, len(changes))
	for i, change := range changes {
		rows[i] = change.New
	}
	return rows
}

// undoFailure is the [failure] that one of the changes has not taken effect.
func (b *statements) undoFailure(changes []dataset.Change) (condition, problem string) {
	if changes[0].Operation() == dataset.Delete {
		all, _ := b.matching(oldRows(changes))
		return "EXISTS (SELECT 1 FROM " + b.view.From + " WHERE " + all + ")",
			" that was inserted has since changed; or other rows refer to it; or a trigger keeps it"
	}
	all, each := b.matching(newRows(changes))
	for i, change := range changes {
		if positions := b.affected(change); len(positions) > 0 {
			each[i] += " AND " + b.holds(change.New, positions)
		}
	}
	problem = " that was updated has since changed or gone; or other rows refer to it; or a trigger alters it"
	if changes[0].Operation() == dataset.Insert {
		problem = " that was deleted cannot be put back: another row has its key; or a trigger alters it"
	}
	return "(SELECT count(*) FROM " + b.view.From + " WHERE " + all + " AND (" + strings.Join(each, " OR ") + ")) < " +
		strconv.Itoa(len(changes)), problem
}
