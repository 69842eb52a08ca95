package sqltable

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

var _ dataset.KeyCounter = (*Table)(nil)

// listedKeysEach is the number of keys that one statement of [Table.ListKeys] goes through.
const listedKeysEach = 1_000_000

// ListKeys implements [dataset.KeyCounter]. Only the ends of the intervals cross the network.
func (t *Table) ListKeys(
	ctx context.Context, sel dataset.Selection, maxIntervals int,
) (keys dataset.KeySet, ok bool, err error) {
	view, err := t.View(ctx, keyColumns(sel))
	if err != nil || view.Filter != "" || !view.selectsOnlyIntegerKey() {
		return nil, false, err
	}
	if _, ok, err := view.countingOptions(ctx); !ok {
		return nil, false, err
	}
	for after := ""; ; {
		before := keys.Len()
		// The first of the new intervals may join the last of the old.
		keys, err = view.appendIntervals(ctx, keys, after, maxIntervals+2)
		switch {
		case err != nil || len(keys) > maxIntervals:
			return nil, false, err
		case keys.Len()-before < listedKeysEach:
			return keys, true, nil
		}
		after = fmt.Sprintf("%s > %d", view.Key[0].Quoted, keys[len(keys)-1][1])
	}
}

// appendIntervals adds the first [listedKeysEach] keys that meet a condition, but stops after limit intervals. The
// server gives the key before each gap and the one after it.
func (v *View) appendIntervals(
	ctx context.Context, keys dataset.KeySet, condition string, limit int,
) (dataset.KeySet, error) {
	statement := fmt.Sprintf(`SELECT (SELECT min(%s) FROM %s), k, coalesce(next, k) FROM (
		SELECT k, lead(k) OVER (ORDER BY k ROWS UNBOUNDED PRECEDING) AS next FROM (
			SELECT %[1]s AS k FROM %[2]s ORDER BY 1 LIMIT %d) page) pairs
		WHERE next - 1 IS DISTINCT FROM k ORDER BY k LIMIT %d`,
		v.Key[0].Quoted, v.From+v.Where(condition), listedKeysEach, limit)
	var first *int64
	err := v.stream(ctx, statement, []*Column{textColumn, textColumn, textColumn}, func(row value.Cells) (err error) {
		var numbers [3]int64
		for i, cell := range row.All() {
			if numbers[i], err = strconv.ParseInt(string(cell.Bytes), 10, 64); err != nil {
				return fmt.Errorf("read a key: %w", err)
			}
		}
		lowest, last, next := numbers[0], numbers[1], numbers[2]
		keys = keys.Append(dataset.Interval{*cmp.Or(first, &lowest), last})
		first = &next
		return nil
	})
	return keys, err
}

// countingOptions returns the options for [Table.CountAndChangedRows]. ok is false if the table is too large for one
// statement, which notes its changed rows in the server's memory, and cannot be divided within a snapshot.
func (v *View) countingOptions(ctx context.Context) (options dataset.PassOptions, ok bool, err error) {
	statementBytes := int64(quickPassBytes)
	if v.table.db.options.MaxLoad > 0 { // A pass can pause only between statements.
		statementBytes = cachedBytes
	}
	options = dataset.PassOptions{
		Rows:          v.Relation.Rows,
		StatementRows: statementBytes / max(v.Relation.RowBytes, leastRowBytes),
	}
	if pieceCount(options) == 1 {
		return options, true, nil
	}
	storage, err := (&pieceReader{View: v}).storage(ctx)
	return options, err == nil && storage.InPages != nil && v.table.db.holdableConnections() > 0, err
}

// leastRowBytes is about the least that a stored row takes, and stands in for a size that is not known.
const leastRowBytes = 32

// CountAndChangedRows implements [dataset.KeyCounter].
func (t *Table) CountAndChangedRows(
	ctx context.Context, sel dataset.Selection, from, to dataset.Mark, sink dataset.Sink,
) (rows int64, err error) {
	view, err := t.newerRows(ctx, sel, from, to)
	if err != nil {
		return -1, err
	}
	options, ok, err := view.countingOptions(ctx)
	if err != nil {
		return -1, err
	} else if !ok {
		return -1, view.readNewer(ctx, sink)
	}
	versioner, columns := t.db.dialect.(Versioner), t.db.syntax.packColumns(view.Columns)
	for _, name := range versioner.VersionColumns() { // A piece of several partitions has only the view's columns.
		view.Columns = append(view.Columns, &Column{Quoted: name})
	}
	collect := func(row value.Cells) error {
		first, rest := row.Next()
		if first.Kind == value.Null {
			return sink(rest)
		}
		count, _ := integer(first)
		rows += count
		return nil
	}
	err = (&pieceReader{View: view}).pass(ctx, options, func(ctx context.Context, p piece, run runner) error {
		statement := versioner.CountAndSelect(view, columns, p.from, view.Where(p.condition), view.changed)
		return run(ctx, func(s *Session) error {
			return view.streamOn(ctx, s, statement, append([]*Column{numberColumn}, columns...), collect)
		})
	})
	return rows, err
}
