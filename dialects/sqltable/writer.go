package sqltable

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// writer implements [dataset.Writer].
type writer struct {
	*Constraints
	table   *Table
	dialect WriteDialect
	syntax  Syntax
	plan    dataset.WritePlan
	// view has the selected columns, and columns the whole row.
	view    *View
	columns []*Column
	// filtered is the view under the target's filter. It is nil where there is none.
	filtered *View
	// distinguishing holds the positions of the columns that tell a row from those of the same key outside the filter.
	distinguishing []int
	// zone is the server's name for the time zone in which rows are written, and undoZone for that in which an
	// undo script runs. They are empty for UTC.
	zone, undoZone string
	// definition is what follows CREATE TABLE for a table to create.
	definition string
	// createSchema is the statement that must come first, if that table's schema is absent too.
	createSchema string
}

// Writer implements [dataset.Writable].
func (t *Table) Writer(ctx context.Context, plan dataset.WritePlan) (dataset.Writer, error) {
	dialect, ok := t.db.dialect.(WriteDialect)
	if !ok || t.query != "" {
		return nil, t.wrap(fmt.Errorf("it %w", dataset.ErrNotWritable))
	}
	w := &writer{Constraints: &Constraints{}, table: t, dialect: dialect, syntax: t.db.syntax, plan: plan}
	if plan.NewTable != nil {
		return w, t.wrap(w.define(ctx))
	}
	whole := plan.Selection
	whole.Where = ""
	var err error
	w.view, err = t.View(ctx, whole)
	if err != nil {
		return nil, err
	}
	if err := w.view.Relation.Unwritable; err != nil {
		return nil, t.wrap(err)
	}
	if w.view.Relation.PlainWrites {
		w.syntax.Insert, w.syntax.Update = "INSERT", "UPDATE"
	}
	w.columns = slices.Clone(w.view.Columns)
	for _, c := range w.view.Relation.Columns {
		if !slices.Contains(w.columns, c) {
			w.columns = append(w.columns, c)
		}
	}
	if plan.Selection.Where != "" {
		w.filtered, err = t.View(ctx, plan.Selection)
		if err != nil {
			return nil, err
		}
		w.distinguishing = w.findDistinguishing()
	}
	err = t.db.Session(ctx, false, func(s *Session) (err error) {
		w.Constraints, err = dialect.Inspect(ctx, s, w.view.Relation, plan)
		return err
	})
	if err == nil {
		err = w.validate()
	}
	if err == nil {
		err = w.findZones(ctx)
	}
	return w, t.wrap(err)
}

// validate refuses writes whose effects could not be known beforehand.
func (w *writer) validate() error {
	for _, c := range w.view.Columns {
		if why := w.Unpredictable[c.Name]; why != "" && w.plan.Operations != dataset.Delete {
			return fmt.Errorf("the table cannot roll back, and what column %q would store cannot be known "+
				"beforehand, as %s; convert the table to InnoDB", c.Name, why)
		}
	}
	if err := w.validateFilter(); err != nil {
		return err
	}
	if w.UnknownChildren == nil || w.plan.DryRun {
		return nil
	}
	// Only the columns of an index can be referred to.
	referable := slices.ContainsFunc(w.view.Relation.Indexes, func(index Index) bool {
		return slices.ContainsFunc(w.inputs(index.Columns), func(c *Column) bool {
			return slices.Contains(w.updated(), c)
		})
	})
	if referable || w.plan.Operations&dataset.Delete != 0 {
		return w.UnknownChildren
	}
	return nil
}

// updated returns the columns that updates may set.
func (w *writer) updated() (columns []*Column) {
	for _, i := range w.plan.Updated {
		c := w.columns[i]
		if w.plan.Operations&dataset.Update != 0 && !c.Generated && !slices.Contains(w.view.Key, c) {
			columns = append(columns, c)
		}
	}
	return columns
}

// inherited reports whether the view has rows of other tables, which the table's own indexes do not cover.
func (w *writer) inherited() bool { return w.view.Relation.Only != "" && !w.plan.Selection.OwnRows }

// inputs returns some columns, and all those that they are computed from.
func (w *writer) inputs(names []string) (columns []*Column) {
	for _, name := range names {
		columns = append(columns, w.view.Relation.Column(name))
	}
	for i := 0; i < len(columns); i++ {
		for _, input := range mentioned(w.Expressions[columns[i].Name], w.columns) {
			if !slices.Contains(columns, input) {
				columns = append(columns, input)
			}
		}
	}
	return columns
}

// writtenTable matches, in lower case, the last part of the name of a table that a statement writes to.
var writtenTable = regexp.MustCompile("\\b(?:into|update|delete\\s+from)\\s+(?:only\\s+)?(?:[\\w\"`]+\\.)?[\"`]?(\\w+)")

func (w *writer) Info() dataset.TableInfo {
	info := dataset.TableInfo{
		Database:         w.table.db.address,
		Table:            w.view.Relation.From,
		NonTransactional: w.NonTransactional,
	}
	_, sharing := w.dialect.(SharedLocker)
	info.SharedLock = sharing && !w.inherited() && w.view.uniqueKey()
	info.WiderKey, info.Parents = w.widerKey(), slices.Clone(w.Roots)
	info.Triggered, info.Name = w.Triggered, strings.ToLower(w.view.Relation.Name)
	for _, match := range writtenTable.FindAllStringSubmatch(strings.ToLower(w.Triggers), -1) {
		info.TriggerTargets = append(info.TriggerTargets, match[1])
	}
	if w.definition != "" {
		info.CreateTable = w.creation()
	}
	for _, c := range w.columns {
		info.Columns = append(info.Columns, c.described())
	}
	for _, key := range w.Parents {
		info.Parents = append(info.Parents, key.Table)
		link := dataset.Reference{From: w.selected(key.Own), To: w.selected(key.Other)}
		if key.Table == info.Table && link.From != nil && link.To != nil {
			info.SelfReferences = append(info.SelfReferences, link)
		}
	}
	return info
}

// selected returns the positions of some columns, or nil unless they are all selected.
func (w *writer) selected(names []string) []int {
	positions := make([]int, len(names))
	for n, name := range names {
		positions[n] = slices.Index(w.view.Columns, w.view.Relation.Column(name))
		if positions[n] < 0 {
			return nil
		}
	}
	return positions
}

var (
	errNull       = errors.New("the target does not allow NULL")
	errNoSuchTime = errors.New("the time has no spelling of its own in the connection's time zone")
)

func (w *writer) Coerce(column int, v value.Value) (value.Value, error) {
	c := w.columns[column]
	switch {
	case v.Kind == value.Null && !c.Nullable:
		return v, errNull
	case v.Kind == value.Null:
		return v, nil
	case c.zone == nil:
		return w.dialect.Coerce(c, v)
	}
	stored, ok := c.Stored(v)
	if !ok {
		return v, errNoSuchTime
	}
	held, err := w.dialect.Coerce(c, stored)
	return fromZone(nil, held, c.zone), err
}

func writable(columns []*Column) []*Column {
	return slices.DeleteFunc(slices.Clone(columns), func(c *Column) bool { return c.Generated })
}
