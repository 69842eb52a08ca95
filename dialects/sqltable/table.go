package sqltable

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Table is a table, a view or a query. It implements [reconcile.Dataset].
type Table struct {
	db           *Database
	schema, name string
	// query is the user's SELECT statement, and empty for a table.
	query string

	mu       sync.Mutex
	relation *Relation
	// vetted holds the conditions that are known to be one expression each.
	vetted sync.Map
}

func (t *Table) String() string {
	switch {
	case t.query != "":
		return t.db.address + " (query)"
	case t.schema != "":
		return t.db.address + "#" + inAddress(t.schema) + "." + inAddress(t.name)
	}
	return t.db.address + "#" + inAddress(t.name)
}

// inAddress spells a name as an address must, so that one from a report can be typed back.
func inAddress(name string) string {
	if !strings.ContainsAny(name, ".@\"`") {
		return name
	}
	return `"` + strings.ReplaceAll(name, `"`, `""`) + `"`
}

// Database returns the database that holds the table.
func (t *Table) Database() *Database { return t.db }

// Relation returns the catalogue's description. It is remembered once the table has been found.
func (t *Table) Relation(ctx context.Context) (*Relation, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.relation != nil {
		return t.relation, nil
	}
	relation, err := t.describe(ctx)
	if err != nil {
		return nil, t.wrap(err)
	}
	for _, c := range relation.Columns {
		c.setZone(t.db.options.Zone)
	}
	t.relation = relation
	return relation, nil
}

func (t *Table) describe(ctx context.Context) (*Relation, error) {
	if t.query == "" {
		return t.db.relation(ctx, t.schema, t.name)
	}
	relation := &Relation{Name: t.name, From: "(" + t.query + ") AS q"}
	return relation, t.db.Session(ctx, false, func(s *Session) (err error) {
		// Text that parses both inside parentheses and without them cannot close them.
		if err := s.parse(ctx, "SELECT * FROM "+relation.From, t.query); err != nil {
			return fmt.Errorf("the query must be one SELECT statement: %w", err)
		}
		if relation.Columns, err = t.db.dialect.DescribeQuery(ctx, s, relation.From); err != nil {
			return err
		}
		for _, c := range relation.Columns {
			if relation.Column(c.Name) != c {
				return fmt.Errorf("the query has two columns named %q: rename one with AS", c.Name)
			}
		}
		return nil
	})
}

// Describe returns the schema.
func (t *Table) Describe(ctx context.Context) (reconcile.Schema, error) {
	relation, err := t.Relation(ctx)
	if err != nil {
		return reconcile.Schema{}, err
	}
	schema := reconcile.Schema{Name: relation.Name, Identity: relation.Identity, Rows: relation.Rows, RowBytes: relation.RowBytes}
	if unindexed, ok := t.db.dialect.(Unindexed); ok {
		schema.FindLimit = unindexed.FindLimit()
	}
	for _, c := range relation.Columns {
		schema.Columns = append(schema.Columns, c.described())
	}
	for _, index := range relation.Indexes {
		schema.Indexes = append(schema.Indexes, index.Index)
	}
	return schema, t.wrap(t.db.checkLag(ctx))
}

// Scan reads every selected row in one statement.
func (t *Table) Scan(ctx context.Context, sel reconcile.Selection, sink reconcile.Sink) error {
	view, err := t.View(ctx, sel)
	if err != nil {
		return err
	}
	return view.session(ctx, func(s *Session) error { return view.read(ctx, s, "", sink) })
}

func (t *Table) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", t, err)
}

// View is a [reconcile.Selection] of a table, resolved and safe to put into SQL.
type View struct {
	Relation     *Relation
	Columns, Key []*Column
	// Filter is the user's condition in parentheses, or empty.
	Filter string
	// Lock is a clause such as FOR UPDATE that a writer wants on the statements of Find.
	Lock string

	table  *Table
	secret bool
	// held is the session of a writer's transaction, in which the view is then read.
	held *Session
}

// View resolves a selection. It uses a connection the first time that it meets the table or a condition.
func (t *Table) View(ctx context.Context, sel reconcile.Selection) (*View, error) {
	relation, err := t.Relation(ctx)
	if err != nil {
		return nil, err
	}
	view := &View{Relation: relation, table: t, secret: sel.Secret}
	for _, name := range sel.Columns {
		c := relation.Column(name)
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
	if strings.TrimSpace(sel.Where) == "" {
		return view, nil
	}
	// The line break ends a comment.
	view.Filter = "(" + sel.Where + "\n)"
	if _, vetted := t.vetted.Load(sel.Where); vetted {
		return view, nil
	}
	err = t.db.Session(ctx, sel.Secret, func(s *Session) error {
		// As for a query, the server proves that the text stays inside its parentheses.
		head := "SELECT 1 FROM " + relation.From + " WHERE "
		return s.parse(ctx, head+view.Filter, head+sel.Where)
	})
	if err != nil {
		return nil, t.wrap(fmt.Errorf("the filter must be one SQL condition: %w", err))
	}
	t.vetted.Store(sel.Where, true)
	return view, nil
}

// read passes on the rows that pass the filter and the conditions. lock is a clause such as FOR UPDATE, or empty.
func (v *View) read(ctx context.Context, s *Session, lock string, sink reconcile.Sink, conditions ...string) error {
	columns := pack(v.table.db.dialect, v.Columns)
	return s.Stream(ctx, "SELECT "+Reads(columns)+" FROM "+v.Relation.From+v.Where(conditions...)+" "+lock, columns, marked(sink))
}

// Where returns a WHERE clause, after a space, for the filter and the conditions. Empty ones are left out.
func (v *View) Where(conditions ...string) string {
	var clause strings.Builder
	joint := " WHERE "
	for _, condition := range append([]string{v.Filter}, conditions...) {
		if condition != "" {
			clause.WriteString(joint + condition)
			joint = " AND "
		}
	}
	return clause.String()
}

// session runs a read on a connection of its own.
func (v *View) session(ctx context.Context, read func(*Session) error) error {
	if v.held != nil {
		return read(v.held)
	}
	if err := v.table.db.checkLag(ctx); err != nil {
		return v.table.wrap(err)
	}
	return v.table.wrap(v.table.db.Session(ctx, v.secret, read))
}

func (v *View) stream(ctx context.Context, statement string, columns []*Column, sink reconcile.Sink) error {
	return v.session(ctx, func(s *Session) error { return s.Stream(ctx, statement, columns, marked(sink)) })
}

func marked(sink reconcile.Sink) reconcile.Sink {
	return func(row value.Cells) error {
		if err := sink(row); err != nil {
			return sinkError{err}
		}
		return nil
	}
}

// List joins the SQL for some items with commas.
func List[T any](items []T, sql func(T) string) string {
	parts := make([]string, len(items))
	for i, item := range items {
		parts[i] = sql(item)
	}
	return strings.Join(parts, ", ")
}

// Reads lists the expressions that select some columns.
func Reads(columns []*Column) string {
	return List(columns, func(c *Column) string { return c.Read })
}

// Names lists the identifiers of some columns.
func Names(columns []*Column) string {
	return List(columns, func(c *Column) string { return c.Quoted })
}
