package memtable

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Writer implements [dataset.Writable], for a table that exists and a selection of all its columns.
func (t *Table) Writer(_ context.Context, plan dataset.WritePlan) (dataset.Writer, error) {
	if !slices.Equal(plan.Selection.Columns, dataset.ColumnNames(t.Columns)) {
		return nil, errors.New("a table in memory takes only whole rows, with the columns in its own order")
	}
	return writer{t}, nil
}

type writer struct{ table *Table }

func (w writer) Info() dataset.TableInfo {
	t := w.table
	info := dataset.TableInfo{
		Database: "memory", Table: t.Name, Name: t.Name, Columns: t.Columns, SharedLock: t.SharedLock,
	}
	for _, key := range t.ForeignKeys {
		info.Parents = append(info.Parents, key.Parent.Name)
		if key.Parent == t {
			info.SelfReferences = append(info.SelfReferences, dataset.Reference{From: []int{key.Column}, To: []int{0}})
		}
	}
	return info
}

// Coerce refuses a NULL that the column forbids, and cuts text down to the column's length.
func (w writer) Coerce(position int, v value.Value) (value.Value, error) {
	column := w.table.Columns[position]
	if v.Kind == value.Null && !column.Nullable {
		return v, errors.New("NULL is not allowed")
	}
	if column.Type.Length > 0 && int64(len(v.Bytes)) > column.Type.Length {
		v.Bytes = v.Bytes[:column.Type.Length]
	}
	return v, nil
}

func (w writer) CheckPrivileges(context.Context) error { return nil }

func (w writer) Create(context.Context, bool) error { return errors.ErrUnsupported }

func (w writer) Precheck(
	context.Context, []dataset.Change, func(string, dataset.Operation) bool, dataset.Refuse,
) error {
	return nil
}

func (w writer) Throttle(context.Context) error { return nil }

func (w writer) Transact(ctx context.Context, _ dataset.Locking, work func(dataset.Transaction) error) error {
	t := w.table
	if err := t.call(ctx, Begin, func() error { return nil }); err != nil {
		return err
	}
	t.writeLock <- struct{}{}
	defer func() { <-t.writeLock }()
	tx := &transaction{table: t, rows: slices.Clone(t.Rows())}
	if err := work(tx); err != nil {
		return err
	}
	return t.call(ctx, Commit, func() error {
		t.setRows(tx.rows)
		return nil
	})
}

// AppendScript appends a line for each change: the table, the old row and the new row, with tabs between them.
func (w writer) AppendScript(dst []byte, changes []dataset.Change, _ bool) []byte {
	for _, change := range changes {
		dst = fmt.Appendf(dst, "%s\t%s\t%s\n", w.table.Name, decode(change.Old), decode(change.New))
	}
	return dst
}

// RunScript applies a script to the tables that it names. It stops at a change that a constraint refuses,
// or whose old row is not there. No value in the script may hold a comma, a tab or a line break.
func RunScript(script string, tables ...*Table) error {
	parse := func(text string) Row {
		if text == "" {
			return nil
		}
		return strings.Split(text, ",")
	}
	for line := range strings.Lines(script) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		i := slices.IndexFunc(tables, func(t *Table) bool { return t.Name == fields[0] })
		if i < 0 || len(fields) != 3 {
			return fmt.Errorf("%q is not a change to one of the tables", line)
		}
		var refusal dataset.Refusal
		tables[i].edit(func(rows []Row) []Row {
			tx := &transaction{table: tables[i], rows: rows}
			refusal = tx.change(parse(fields[1]), parse(fields[2]))
			return tx.rows
		})
		if refusal.Reason != "" {
			return fmt.Errorf("%q: %s", line, refusal.Reason)
		}
	}
	return nil
}

// transaction changes its own copy of a table's rows.
type transaction struct {
	table *Table
	rows  []Row
}

func (tx *transaction) view() view { return view{tx.table, func() []Row { return tx.rows }} }

func (tx *transaction) Reader(bool) dataset.Dataset { return tx.view() }

func (tx *transaction) Digests(
	ctx context.Context, reader dataset.RangeReader, ranges []dataset.Range, step int,
) ([]dataset.Digest, error) {
	return rangeReader{tx.view(), reader.(rangeReader).sel}.Digests(ctx, ranges, step)
}

func (tx *transaction) Apply(ctx context.Context, changes []dataset.Change, refuse dataset.Refuse) error {
	return tx.table.call(ctx, Apply, func() error {
		for i, change := range changes {
			before, after := decode(change.Old), decode(change.New)
			if change.Operation() == dataset.Update {
				sent := after
				after = slices.Clone(before)
				for _, column := range change.Columns {
					after[column] = sent[column]
				}
			}
			if after != nil && tx.table.Store != nil {
				after = tx.table.Store(after)
			}
			refusal := tx.change(before, after)
			if refusal.Reason != "" {
				refuse(i, refusal)
			}
		}
		return nil
	})
}

// change replaces one row by another, either of which may be nil. Its refusal is zero if it did so.
func (tx *transaction) change(before, after Row) dataset.Refusal {
	if after != nil {
		refusal := tx.check(after)
		if refusal.Reason != "" {
			return refusal
		}
	}
	if before == nil {
		i, taken := search(tx.rows, after[0])
		if taken && len(tx.table.Indexes) > 0 {
			return dataset.Refusal{Reason: "the key is taken"}
		}
		tx.rows = slices.Insert(tx.rows, i, after)
		return dataset.Refusal{}
	}
	i, found := search(tx.rows, before[0])
	switch {
	case !found || !slices.Equal(tx.rows[i], before):
		return dataset.Refusal{Reason: "the old row is not there"}
	case after != nil:
		tx.rows[i] = after
	case tx.hasChildren(before[0]):
		return dataset.Refusal{Reason: "other rows refer to it", Blocked: true}
	default:
		tx.rows = slices.Delete(tx.rows, i, i+1)
	}
	return dataset.Refusal{}
}

// check returns why a row may not be stored.
func (tx *transaction) check(row Row) dataset.Refusal {
	for _, key := range tx.table.ForeignKeys {
		_, found := search(tx.rowsOf(key.Parent), row[key.Column])
		if !found && row[key.Column] != Null {
			return dataset.Refusal{Reason: "its parent is missing", Blocked: true}
		}
	}
	if tx.table.Refuse != nil {
		return dataset.Refusal{Reason: tx.table.Refuse(row)}
	}
	return dataset.Refusal{}
}

func (tx *transaction) hasChildren(id string) bool {
	for _, child := range tx.table.children {
		for _, key := range child.ForeignKeys {
			refers := func(row Row) bool { return row[key.Column] == id }
			if key.Parent == tx.table && slices.ContainsFunc(tx.rowsOf(child), refers) {
				return true
			}
		}
	}
	return false
}

// rowsOf returns a table's rows as the transaction sees them.
func (tx *transaction) rowsOf(t *Table) []Row {
	if t == tx.table {
		return tx.rows
	}
	return t.Rows()
}
