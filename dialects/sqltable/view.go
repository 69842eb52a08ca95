package sqltable

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// View is a [dataset.Selection] of a table, with its columns looked up and its filter checked, so that it is safe to
// put into SQL. It has nothing to do with CREATE VIEW.
type View struct {
	Relation *Relation
	// From is the SQL for the selected rows in a FROM clause. To qualify a column, use Relation.From.
	From         string
	Columns, Key []*Column
	// Filter is the condition for the selected rows, in parentheses, or empty.
	Filter string
	// Lock is a clause such as FOR UPDATE that a writer wants on the statements of Find.
	Lock string

	table *Table
	// secret is set when a column is masked, so that errors must quote no value.
	secret bool
	// zone is the session's time zone while the view is read. It is empty for UTC.
	zone string
	// changed, if set, is a further condition on the rows that are read. Unlike Filter, it moves no range's bounds.
	changed string
	// held is the session of a writer's transaction, in which the view is then read.
	held *Session
}

// View resolves a selection. It uses a connection the first time that it meets the table or a condition.
func (t *Table) View(ctx context.Context, sel dataset.Selection) (*View, error) {
	relation, err := t.Relation(ctx)
	if err != nil {
		return nil, err
	}
	if sel.Pinned != nil {
		relation = relation.withoutPinned(sel.Pinned)
	}
	view := &View{Relation: relation, From: relation.From, table: t, secret: sel.Secret}
	if sel.OwnRows && relation.Only != "" {
		view.From = relation.Only
	}
	if err := view.setFilter(ctx, sel); err != nil {
		return nil, t.wrap(err)
	}
	for _, name := range sel.Columns {
		c := view.Relation.Column(name)
		if c == nil {
			return nil, t.wrap(fmt.Errorf("no column %q", name))
		}
		if c.Unreadable != nil {
			return nil, t.wrap(fmt.Errorf("column %q: %w", name, c.Unreadable))
		}
		view.Columns = append(view.Columns, c)
	}
	for _, position := range sel.Key {
		view.Key = append(view.Key, view.Columns[position])
	}
	return view, nil
}

// setFilter gives the view its filter, and the time zone in which the user's SQL runs.
func (v *View) setFilter(ctx context.Context, sel dataset.Selection) error {
	filtered := strings.TrimSpace(sel.Where) != ""
	if filtered {
		// The line break ends any comment at the end of the user's condition.
		v.Filter = "(" + sel.Where + "\n)"
		for _, condition := range dataset.Conditions(sel.Where) {
			if err := v.checkFilter(ctx, condition); err != nil {
				return err
			}
		}
	}
	if filtered || v.Relation.Derived || len(v.table.expressions) > 0 {
		if err := v.localize(ctx, sel); err != nil {
			return err
		}
	}
	if sel.Since == nil {
		return nil
	}
	recent, err := v.recent(ctx, *sel.Since)
	if err != nil {
		return fmt.Errorf("since: %w", err)
	}
	v.Filter = "(" + dataset.AllOf(v.Filter, recent) + ")"
	return nil
}

// checkFilter has the server parse a condition both inside parentheses and without them. Text that parses both ways is
// one condition, and cannot close the parentheses around it.
func (v *View) checkFilter(ctx context.Context, condition string) error {
	if _, ok := v.table.checkedFilters.Load(condition); ok {
		return nil
	}
	head := "SELECT 1 FROM " + v.Relation.From + " WHERE "
	malformed := false
	err := v.table.db.Session(ctx, v.secret, func(s *Session) error {
		err := s.parse(ctx, head+"("+condition+"\n)", head+condition)
		malformed = v.table.db.isMalformed(ctx, err)
		return err
	})
	switch {
	case malformed:
		return fmt.Errorf("the filter must be one SQL condition: %w", err)
	case err != nil:
		return fmt.Errorf("in the filter: %w", err)
	}
	v.table.checkedFilters.Store(condition, true)
	return nil
}

// read passes on the rows that pass the filter and the conditions. end is a last clause, such as FOR UPDATE or LIMIT,
// or empty.
func (v *View) read(ctx context.Context, s *Session, end string, sink dataset.Sink, conditions ...string) error {
	columns, where := v.table.db.syntax.packColumns(v.Columns), v.Where(append(conditions, v.changed)...)
	return v.streamOn(ctx, s, "SELECT "+Reads(columns)+" FROM "+v.From+where+" "+end, columns, sink)
}

// HasUserSQL reports whether the view has a filter or a computed column, either of which may name its relation.
func (v *View) HasUserSQL() bool {
	return v.Filter != "" || slices.ContainsFunc(v.Columns, (*Column).computed)
}

// Where returns a WHERE clause, after a space, for the filter and the conditions. Empty ones are left out.
func (v *View) Where(conditions ...string) string {
	var clause strings.Builder
	keyword := " WHERE "
	for _, condition := range append([]string{v.Filter}, conditions...) {
		if condition != "" {
			clause.WriteString(keyword + condition)
			keyword = " AND "
		}
	}
	return clause.String()
}

// session runs a read in the writer's transaction if the view has one, and else on a connection from the pool.
func (v *View) session(ctx context.Context, read func(*Session) error) error {
	if v.held != nil {
		return read(v.held)
	}
	if err := v.table.db.Throttle(ctx); err != nil {
		return v.table.wrap(err)
	}
	return v.table.wrap(v.table.db.session(ctx, sessionUse{secret: v.secret, reads: v.From}, read))
}

func (v *View) stream(ctx context.Context, statement string, columns []*Column, sink dataset.Sink) error {
	return v.session(ctx, func(s *Session) error { return v.streamOn(ctx, s, statement, columns, sink) })
}

func (v *View) streamOn(ctx context.Context, s *Session, statement string, columns []*Column, sink dataset.Sink) error {
	return s.inZone(ctx, v.zone, func() error { return s.Stream(ctx, statement, columns, tagSinkErrors(sink)) })
}

// tagSinkErrors returns a sink that wraps the errors of another in [sinkError].
func tagSinkErrors(sink dataset.Sink) dataset.Sink {
	return func(row value.Cells) error {
		if err := sink(row); err != nil {
			return sinkError{err}
		}
		return nil
	}
}
