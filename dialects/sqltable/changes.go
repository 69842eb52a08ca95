package sqltable

import (
	"cmp"
	"context"
	"fmt"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Versioner is a dialect whose rows show which transaction wrote them.
// Its methods return [dataset.Untracked] where versions cannot be relied on.
type Versioner interface {
	// MarkVersions returns the mark for a relation that is a table.
	MarkVersions(ctx context.Context, s *Session, relation *Relation) (dataset.Mark, error)
	// NewerThan returns the condition for the rows that have changed between two marks of one server and definition.
	NewerThan(from, to dataset.Mark) (string, error)
	// VersionColumns names, in SQL, the hidden columns that this condition may read.
	VersionColumns() []string
	// CountAndSelect returns a statement that goes once through the rows of a FROM item that pass a WHERE clause. It
	// selects their number followed by a NULL for each column, and a NULL followed by the columns for each of them that
	// meets a condition. The view has a unique key of one integer.
	CountAndSelect(v *View, columns []*Column, from, where, condition string) string
}

const (
	defaultOverlapSpan, defaultOverlapNumber = time.Hour, 1000
	// Up to maxOutliers of a number's highest values are passed over if they lie outlierGap above the next one. An id
	// such as 999999999 would otherwise put the mark beyond every row to come.
	maxOutliers, outlierGap = 100, 1000
	// quickPassBytes is the size of a table up to which one statement finds its new rows, in a few seconds at most.
	quickPassBytes = 1 << 30
)

// MarkVersions implements [dataset.Tracked].
func (t *Table) MarkVersions(ctx context.Context, sel dataset.Selection) (mark dataset.Mark, err error) {
	view, err := t.View(ctx, sel)
	if err != nil {
		return mark, err
	}
	versioner, ok := t.db.dialect.(Versioner)
	switch {
	case !ok:
		return mark, dataset.Untracked("only PostgreSQL shows row versions")
	case view.Relation.Derived:
		return mark, dataset.Untracked("a view or a query has no row versions")
	case !readsOnlyItsRow(sel.Where, view.Relation):
		return mark, dataset.Untracked("its filter may depend on more than the row, such as on the time")
	case slices.ContainsFunc(view.Columns, func(c *Column) bool { return c.volatile }):
		return mark, dataset.Untracked("a computed column may depend on more than the row, such as on the time")
	}
	err = view.session(ctx, func(s *Session) (err error) {
		mark, err = versioner.MarkVersions(ctx, s, view.Relation)
		return err
	})
	mark.Zone = view.zone
	return mark, err
}

// MarkColumn implements [dataset.Tracked].
func (t *Table) MarkColumn(
	ctx context.Context, sel dataset.Selection, column string, overlap dataset.Overlap,
) (dataset.Mark, error) {
	sel.Columns, sel.Key = []string{column}, nil
	view, err := t.View(ctx, sel)
	if err != nil {
		return dataset.Mark{}, err
	}
	mark, err := view.markColumn(ctx, overlap)
	mark.MovingFilter = !readsOnlyItsRow(sel.Where, view.Relation) &&
		namesOtherColumns(sel.Where, view.Relation, column)
	return mark, err
}

// markColumn returns a mark by the view's one column.
func (v *View) markColumn(ctx context.Context, overlap dataset.Overlap) (dataset.Mark, error) {
	column := v.Columns[0]
	switch isNumber := column.Type.Kind == value.Number; {
	case isNumber && overlap.Span != nil:
		return dataset.Mark{}, fmt.Errorf("column %q is a number, so its overlap must be one too", column.Name)
	case isNumber:
		return v.markNumber(ctx, *cmp.Or(overlap.Number, new(int64(defaultOverlapNumber))))
	case overlap.Number != nil && *overlap.Number != 0:
		return dataset.Mark{}, fmt.Errorf("column %q is no number, so its overlap must be a span such as 1h",
			column.Name)
	case overlap.Number != nil:
		return v.markTime(ctx, 0)
	}
	return v.markTime(ctx, *cmp.Or(overlap.Span, new(defaultOverlapSpan)))
}

// highest passes on the highest values of the view's one column among the rows that meet a condition.
func (v *View) highest(ctx context.Context, condition string, n int, visit func(value.Value) error) error {
	c := v.Columns[0]
	// A bare name would mean the column as it is selected, which may be text.
	name := v.Relation.From + "." + c.Quoted
	if c.computed() {
		name = c.Quoted
	} else if v.table.query != "" {
		name = "q." + c.Quoted
	}
	statement := fmt.Sprintf("SELECT %s FROM %s%s ORDER BY %s DESC LIMIT %d",
		c.Read, v.From, v.Where(c.Quoted+" IS NOT NULL", condition), name, n)
	return v.stream(ctx, statement, v.Columns, func(row value.Cells) error { return visit(row.At(0)) })
}

func (v *View) markNumber(ctx context.Context, overlap int64) (dataset.Mark, error) {
	var position, previous *big.Int
	err := v.highest(ctx, "", maxOutliers+1, func(cell value.Value) error {
		whole, _, _ := strings.Cut(string(cell.Bytes), ".")
		n, ok := new(big.Int).SetString(whole, 10)
		if !ok {
			return dataset.Untracked("its column " + v.Columns[0].Name + " has a value that is no plain number")
		}
		if previous == nil || previous.Sub(previous, n).Cmp(big.NewInt(outlierGap)) > 0 {
			position = new(big.Int).Set(n)
		}
		previous = n
		return nil
	})
	mark := dataset.Mark{Column: v.Columns[0].Name}
	if position != nil {
		mark.Position = position.String()
		mark.Start = position.Sub(position, big.NewInt(overlap)).String()
	}
	return mark, err
}

// markTime goes by the column's own values, so that the clock of whoever writes them need not agree with ours.
// It passes over those that lie in the future by any clock that they may be meant for.
func (v *View) markTime(ctx context.Context, overlap time.Duration) (dataset.Mark, error) {
	c := v.Columns[0]
	mark, future := dataset.Mark{Column: c.Name}, dataset.Window{Column: c.Name, Cutoff: time.Now().Add(time.Second)}
	offset, err := v.table.CutoffOffset(ctx, future)
	if err != nil {
		return mark, err
	}
	future.Cutoff = future.Cutoff.Add(-max(offset, 0)).Truncate(time.Second)
	inFuture, err := v.recent(ctx, future)
	if err != nil {
		return mark, err
	}
	condition := "NOT (" + inFuture + ")"
	if c.Type.Kind == value.Instant && !c.MixedKinds {
		condition += " AND " + c.Quoted + " <= CURRENT_TIMESTAMP"
	}
	var latest time.Time
	kind := value.Null
	err = v.highest(ctx, condition, 1, func(cell value.Value) error {
		latest, kind = value.ParseTime(cell.Bytes)
		if kind == value.Null {
			return dataset.Untracked("its column " + c.Name + " has a value that is no date or timestamp")
		}
		if cell.Kind == value.Instant {
			kind = value.Instant // Its text is in UTC, but does not say so.
		}
		return nil
	})
	if err != nil || kind == value.Null {
		return mark, err
	}
	if kind != value.Instant {
		latest, err = v.table.Instant(ctx, latest)
	}
	mark.Position, mark.Start = latest.Format(time.RFC3339), latest.Add(-overlap).Format(time.RFC3339)
	return mark, err
}

// ChangedKeys implements [dataset.Tracked].
func (t *Table) ChangedKeys(
	ctx context.Context, sel dataset.Selection, from, to dataset.Mark, sink dataset.Sink,
) error {
	sel = keyColumns(sel)
	if from.Column != "" || to.Column != "" {
		// An edit that takes a row out of the filter is a change too.
		all := dataset.Selection{Columns: sel.Columns, OwnRows: sel.OwnRows, Secret: sel.Secret}
		return t.ChangedRows(ctx, all, from, to, sink)
	}
	view, err := t.newerRows(ctx, sel, from, to)
	if err != nil {
		return err
	}
	return view.readNewer(ctx, sink)
}

// ChangedRows implements [dataset.RowTracker].
func (t *Table) ChangedRows(
	ctx context.Context, sel dataset.Selection, from, to dataset.Mark, sink dataset.Sink,
) error {
	if from.Column != to.Column {
		return dataset.Untracked("its changes were tracked in another way last time")
	}
	view, err := t.View(ctx, sel)
	if err != nil {
		return err
	}
	conditions, err := view.pastMark(ctx, from, to)
	for _, condition := range conditions {
		if err == nil {
			err = view.session(ctx, func(s *Session) error { return view.read(ctx, s, "", sink, condition) })
		}
	}
	return err
}

// keyColumns narrows a selection to its key.
func keyColumns(sel dataset.Selection) dataset.Selection {
	columns, key := make([]string, len(sel.Key)), make([]int, len(sel.Key))
	for i, position := range sel.Key {
		columns[i], key[i] = sel.Columns[position], i
	}
	sel.Columns, sel.Key = columns, key
	return sel
}

// newerRows returns a view that reads the selected rows whose versions are newer than the mark from.
func (t *Table) newerRows(ctx context.Context, sel dataset.Selection, from, to dataset.Mark) (*View, error) {
	switch {
	case from.Server != to.Server:
		return nil, dataset.Untracked("its server has been restarted or replaced, which can take commits back")
	case from.Definition != to.Definition:
		return nil, dataset.Untracked("the table has been altered or rewritten, or a type of its columns has")
	case from.Zone != to.Zone:
		return nil, dataset.Untracked("the time zone in which its filter runs has changed")
	}
	condition, err := t.db.dialect.(Versioner).NewerThan(from, to)
	if err != nil {
		return nil, err
	}
	view, err := t.View(ctx, sel)
	if err != nil {
		return nil, err
	}
	view.changed = condition
	return view, nil
}

func (v *View) readNewer(ctx context.Context, sink dataset.Sink) error {
	if v.Relation.Rows*v.Relation.RowBytes <= quickPassBytes && v.table.db.options.MaxLoad == 0 {
		return v.readAll(ctx, sink)
	}
	return v.scanAll(ctx, sink)
}

// pastMark returns the conditions for the rows from a column's mark on, and for those with NULL or a zero date.
// Each is for a statement of its own, since a planner may answer an OR by reading the whole table.
func (v *View) pastMark(ctx context.Context, from, to dataset.Mark) (conditions []string, err error) {
	c := v.Relation.Column(from.Column)
	switch {
	case isBelow(to.Position, from.Start), isBelow(to.Position, from.Floor):
		return nil, dataset.Untracked("the highest value of its column " + c.Name + " has fallen below the mark")
	case from.Start == "":
		return []string{""}, nil
	}
	var condition string
	if start, isNumber := new(big.Int).SetString(from.Start, 10); isNumber {
		condition = c.Quoted + " >= " + start.String()
	} else {
		window := dataset.Window{Column: c.Name}
		if window.Cutoff, err = time.Parse(time.RFC3339, from.Start); err != nil {
			return nil, dataset.Untracked("its mark is damaged")
		}
		if condition, err = v.recent(ctx, window); err != nil {
			return nil, err
		}
	}
	switch {
	case c.ZeroDates:
		return []string{condition, c.isNullOrZero()}, nil
	case c.Nullable:
		return []string{condition, c.Quoted + " IS NULL"}, nil
	}
	return []string{condition}, nil
}

// isBelow compares two positions of a column's marks. The empty one, of a column with no value, is the lowest.
func isBelow(position, limit string) bool {
	a, aIsNumber := new(big.Int).SetString(position, 10)
	b, bIsNumber := new(big.Int).SetString(limit, 10)
	if aIsNumber && bIsNumber {
		return a.Cmp(b) < 0
	}
	return position < limit
}
