package sqltable

import (
	"context"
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
	for _, c := range view.Columns {
		if c.ZoneDependent {
			return "", t.wrap(fmt.Errorf("a constant cannot select rows by column %q, whose type depends on the "+
				"session's time zone", c.Name))
		}
	}
	var alternatives []string
	for _, tuple := range tuples {
		if condition, possible := view.holding(tuple); possible && !slices.Contains(alternatives, condition) {
			alternatives = append(alternatives, condition)
		}
	}
	return anyOf(alternatives), nil
}

// holding returns the condition for the rows whose columns hold exactly some values, and false if none can.
func (v *View) holding(tuple value.Cells) (string, bool) {
	literals, possible := v.literals(v.Columns, tuple.Values(nil))
	if !possible {
		return "", false
	}
	var terms []string
	dialect, hasEquals := v.Dialect().(WriteDialect)
	for i, c := range v.Columns {
		if literals[i] == "" {
			terms = append(terms, c.Quoted+" IS NULL")
			continue
		}
		if c.Findable || !hasEquals {
			terms = append(terms, c.Quoted+" = "+literals[i])
		}
		if stored, _ := c.Stored(tuple.At(i)); hasEquals && (c.Type.IntegerBits == 0 || !c.Findable) {
			// An exact comparison uses no index. In this form, a planner does not expect it to leave out any more rows.
			terms = append(terms, "CASE WHEN "+dialect.Equals(c, stored)+" THEN 1 ELSE 0 END <> 0")
		}
	}
	return strings.Join(terms, " AND "), true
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
