package sqltable

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

var _ dataset.Matcher = (*Table)(nil)

// Matching implements [dataset.Matcher].
func (t *Table) Matching(ctx context.Context, names []string, tuples []value.Cells) (string, error) {
	view, err := t.View(ctx, dataset.Selection{Columns: names})
	if err != nil {
		return "", err
	}
	zone, err := view.zoneOfConditions(ctx)
	if err != nil {
		return "", t.wrap(err)
	}
	spellings := make([][]value.Value, len(names))
	for i, c := range view.Columns {
		if c.ZoneDependent && zone != "" {
			return "", t.wrap(fmt.Errorf("a constant cannot select rows by column %q, whose type depends on the "+
				"session's time zone, unless that is UTC: %w", c.Name, errors.ErrUnsupported))
		}
		if t.db.syntax.Spellings != nil && !c.Findable {
			if spellings[i], err = view.findSpellings(ctx, i, tuples); err != nil {
				return "", err
			}
		}
	}
	var alternatives []string
	for _, tuple := range tuples {
		condition, possible := view.holding(tuple, spellings)
		if possible && !slices.Contains(alternatives, condition) {
			alternatives = append(alternatives, condition)
		}
	}
	return anyOf(alternatives), nil
}

// zoneOfConditions returns the time zone in which a filter on the view's columns runs. That is "" for UTC, and where
// it makes no difference.
func (v *View) zoneOfConditions(ctx context.Context) (string, error) {
	if !slices.ContainsFunc(v.Columns, func(c *Column) bool { return c.ZoneDependent }) {
		return "", nil
	}
	zone, err := v.table.db.filterZone(ctx)
	if err != nil {
		return "", err
	}
	return zone.name, nil
}

// findSpellings returns the values that one of the view's columns holds and that equal some tuple's, as they are
// stored.
func (v *View) findSpellings(ctx context.Context, column int, tuples []value.Cells) (found []value.Value, err error) {
	stored := *v.Columns[column]
	stored.zone = nil
	statement := v.table.db.syntax.Spellings(v.From, &stored)
	err = v.session(ctx, func(s *Session) error {
		return s.Stream(ctx, statement, []*Column{&stored}, func(row value.Cells) error {
			cell := row.At(0)
			spelt := func(tuple value.Cells) bool { return v.Columns[column].spells(cell, tuple.At(column)) }
			if slices.ContainsFunc(tuples, spelt) {
				found = append(found, value.Value{Kind: cell.Kind, Bytes: bytes.Clone(cell.Bytes)})
			}
			return nil
		})
	})
	return found, err
}

// spells reports whether a value, as the column stores it, equals one from another dataset.
func (c *Column) spells(stored, given value.Value) bool {
	var scratch []byte
	given, ok := c.Stored(given)
	return ok && value.Domain{Kind: given.Kind}.Equal(given, stored, &scratch)
}

// holding returns the condition for the rows whose columns hold exactly some values, and false if none can. spellings
// has, for each column, what findSpellings has found.
func (v *View) holding(tuple value.Cells, spellings [][]value.Value) (string, bool) {
	literals, possible := v.literals(v.Columns, tuple.Values(nil))
	if !possible {
		return "", false
	}
	var terms []string
	dialect, hasEquals := v.Dialect().(WriteDialect)
	for i, c := range v.Columns {
		stored, _ := c.Stored(tuple.At(i))
		switch {
		case literals[i] == "":
			terms = append(terms, c.Quoted+" IS NULL")
		case !hasEquals, c.Findable && c.Type.IntegerBits > 0:
			terms = append(terms, c.Quoted+" = "+literals[i])
		case c.Findable:
			// An exact comparison uses no index. In this form, a planner does not expect it to leave out any more rows.
			terms = append(terms, c.Quoted+" = "+literals[i],
				"CASE WHEN "+dialect.Equals(c, stored)+" THEN 1 ELSE 0 END <> 0")
		default:
			terms = append(terms, c.holdingAnySpelling(dialect, tuple.At(i), spellings[i]))
		}
	}
	return strings.Join(terms, " AND "), true
}

// holdingAnySpelling returns the condition for a value as it would be written, or in one of some other spellings.
func (c *Column) holdingAnySpelling(dialect WriteDialect, v value.Value, spellings []value.Value) string {
	written, _ := c.Stored(v)
	if coerced, err := dialect.Coerce(c, written); err == nil && c.spells(coerced, v) {
		written = coerced
	}
	conditions := []string{dialect.Equals(c, written)}
	for _, spelling := range spellings {
		if c.spells(spelling, v) {
			conditions = append(conditions, dialect.Equals(c, spelling))
		}
	}
	return anyOf(slices.Compact(slices.Sorted(slices.Values(conditions))))
}

// anyOf joins conditions with OR. Halving keeps the expression shallow, where an engine limits its depth.
func anyOf(conditions []string) string {
	switch half := len(conditions) / 2; {
	case len(conditions) == 0:
		return "1 = 0"
	case half == 0:
		return conditions[0]
	default:
		return "(" + anyOf(conditions[:half]) + " OR " + anyOf(conditions[half:]) + ")"
	}
}

// withoutPinned returns a copy of the relation whose indexes leave out some columns. Among rows that have one value in
// those, an index orders the rest and keeps them unique.
func (r *Relation) withoutPinned(pinned []string) *Relation {
	relation := *r
	relation.Indexes = nil
	for _, index := range r.Indexes {
		index.Columns = slices.DeleteFunc(slices.Clone(index.Columns), func(name string) bool {
			return slices.Contains(pinned, name)
		})
		if len(index.Columns) > 0 {
			relation.Indexes = append(relation.Indexes, index)
		}
	}
	return &relation
}
