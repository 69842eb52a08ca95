package sqltable

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

// define lays out the table to create.
func (w *writer) define(ctx context.Context) error {
	t, table, key := w.table, w.plan.NewTable, w.plan.Selection.Key
	specs := make([]NewColumn, len(table.Columns))
	for i, c := range table.Columns {
		specs[i] = NewColumn{ColumnSpec: c, Key: slices.Contains(key, i)}
		if err := w.copyDeclaration(ctx, &specs[i]); err != nil {
			return err
		}
		specs[i].Name = w.plan.Selection.Columns[i]
	}
	var err error
	w.columns, err = w.dialect.DefineColumns(ctx, t.db, specs)
	if err != nil {
		return err
	}
	from := t.db.Qualify(t.schema, t.name)
	w.view = &View{
		Relation: &Relation{Name: t.name, From: from, Columns: w.columns},
		From:     from,
		Columns:  w.columns,
		table:    t,
	}
	var lines []string
	for i, c := range w.columns {
		c.Name, c.Nullable, c.Generated, c.HasDefault = specs[i].Name, specs[i].Nullable, false, false
		c.Quoted = t.db.dialect.Quote(c.Name)
		c.setZone(t.db.options.Zone)
		line := c.Quoted + " " + c.Type.Native
		if c.Collation != "" {
			line += " COLLATE " + c.Collation
		}
		if !c.Nullable {
			line += " NOT"
		}
		lines = append(lines, line+" NULL")
	}
	for _, i := range key {
		w.view.Key = append(w.view.Key, w.columns[i])
	}
	switch {
	case len(key) == 0, slices.ContainsFunc(w.view.Key, func(c *Column) bool { return !c.Findable }):
	case slices.ContainsFunc(w.view.Key, func(c *Column) bool { return c.Nullable }):
		lines = append(lines, "UNIQUE ("+Names(w.view.Key)+")")
	default:
		lines = append(lines, "PRIMARY KEY ("+Names(w.view.Key)+")")
	}
	w.definition = w.view.Relation.From + " (\n  " + strings.Join(lines, ",\n  ") + "\n)" + w.syntax.TableOptions
	if creator, ok := w.dialect.(SchemaCreator); ok && t.schema != "" {
		w.createSchema, err = creator.CreateSchema(ctx, t.db, t.schema)
	}
	return err
}

// copyDeclaration sets Like and Unique for a column that comes from one table of the same engine.
func (w *writer) copyDeclaration(ctx context.Context, spec *NewColumn) error {
	table := w.plan.NewTable
	bases := dataset.Bases(table.Source)
	from, ok := bases[0].(*Table)
	if !ok || len(bases) > 1 || from.query != "" || !w.table.db.sameEngine(from.db) {
		return nil
	}
	relation, err := from.Relation(ctx)
	if err != nil {
		return err
	}
	own := relation.Column(spec.Name)
	if relation.Uncopyable != nil || own == nil || own.computed() {
		return relation.Uncopyable
	}
	like := *own
	like.zone, like.Orders, like.Renderings = nil, nil, nil
	spec.Like = &like
	spec.Unique = slices.ContainsFunc(relation.Indexes, func(index Index) bool {
		return index.Unique && !slices.ContainsFunc(index.Columns, func(name string) bool {
			return !slices.ContainsFunc(w.plan.Selection.Key, func(k int) bool { return table.Columns[k].Name == name })
		})
	})
	return nil
}

// creation returns the SQL that creates the new table, less the last semicolon.
func (w *writer) creation() string {
	if w.createSchema != "" {
		return w.createSchema + ";\nCREATE TABLE " + w.definition
	}
	return "CREATE TABLE " + w.definition
}

func (w *writer) Create(ctx context.Context, exclusive bool) error {
	if file, ok := w.dialect.(FileCreator); ok {
		if err := file.Touch(); err != nil {
			return w.table.wrap(err)
		}
	}
	if w.createSchema != "" {
		// Without the lock, two tables that need one schema would collide in the catalogue.
		err := w.transaction(ctx, lockFor(w.table.schema), func(s *Session) error {
			return s.Exec(ctx, w.createSchema)
		})
		if err != nil {
			return w.table.wrap(fmt.Errorf("create the schema: %w", err))
		}
	}
	statement := "CREATE TABLE IF NOT EXISTS "
	if exclusive {
		statement = "CREATE TABLE "
	}
	return w.table.wrap(w.transaction(ctx, lockFor(w.table.name), func(s *Session) error {
		if err := s.Exec(ctx, statement+w.definition); err != nil {
			return fmt.Errorf("create the table: %w", err)
		}
		return nil
	}))
}
