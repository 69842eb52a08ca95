package sqltable

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Path is a view together with the index along which it is read in key order.
type Path struct {
	*View
	// From is the SQL for the relation in a FROM clause, with any index hint.
	From string
	// Order is the key's columns in the index's order.
	Order []*Column
}

// Bounds is a key range in SQL. From and To have a literal for each column of [Path.Order], or are nil for an open end.
type Bounds struct {
	From, To []string
	// Shared is the number of leading columns in which From and To are equal. It never includes the last column.
	Shared int
	// Closed is set where the range includes To.
	Closed bool
}

// Within returns the condition for the keys of a range. The columns that the
// bounds share are tested for equality, without which an index scan may run on
// to the end of their group.
func (p Path) Within(b Bounds) string {
	var conditions []string
	for i, c := range p.Order[:b.Shared] {
		conditions = append(conditions, c.Quoted+" = "+b.From[i])
	}
	if b.From != nil {
		conditions = append(conditions, p.compare(p.Order[b.Shared:], ">=", b.From[b.Shared:]))
	}
	if b.To != nil {
		operator := "<"
		if b.Closed {
			operator = "<="
		}
		conditions = append(conditions, p.compare(p.Order[b.Shared:], operator, b.To[b.Shared:]))
	}
	return strings.Join(append(conditions, p.nullTests("IS NOT NULL")...), " AND ")
}

// After returns the condition for the keys above a bound, which may be nil.
func (p Path) After(bound []string) string {
	conditions := p.nullTests("IS NOT NULL")
	if bound != nil {
		conditions = append(conditions, p.compare(p.Order, ">", bound))
	}
	return strings.Join(conditions, " AND ")
}

// Ordered returns a statement that selects a list from the rows that pass the
// filter and the conditions, in key order.
func (p Path) Ordered(list string, conditions ...string) string {
	// A bare name would mean the item of the list that has that name, which may be the column as text.
	order := List(p.Order, func(c *Column) string { return p.Relation.From + "." + c.Quoted })
	return "SELECT " + list + " FROM " + p.From + p.Where(conditions...) + " ORDER BY " + order
}

func (p Path) compare(columns []*Column, operator string, bound []string) string {
	if len(columns) == 1 {
		return columns[0].Quoted + " " + operator + " " + bound[0]
	}
	return p.table.db.syntax.CompareTuples(columns, operator, bound)
}

func (p Path) nullTests(test string) (tests []string) {
	for _, c := range p.Order {
		if c.Nullable {
			tests = append(tests, c.Quoted+" "+test)
		}
	}
	return tests
}

// rangeReader implements [dataset.RangeReader].
type rangeReader struct {
	Path
	// positions holds the place in a key of each column of Order.
	positions []int
	spec      DigestSpec
	// sparse is set once the keys have been seen not to be consecutive integers.
	sparse atomic.Bool
	// integerKeys is set where the rows of both sides are distinct integers, and gaps while most ranges lack some.
	integerKeys bool
	gaps        atomic.Bool
}

func (r *rangeReader) Fetch(ctx context.Context, ranges []dataset.Range, sink dataset.Sink) error {
	selects, columns := make([]string, len(ranges)), r.table.db.syntax.packColumns(r.Columns)
	for i, keys := range ranges {
		bounds, err := r.bounds(keys)
		if err != nil {
			return err
		}
		condition := r.Within(bounds)
		if keys.Nulls {
			condition = "(" + strings.Join(append(r.nullTests("IS NULL"), "1 = 0"), " OR ") + ")"
		}
		selects[i] = "SELECT " + Reads(columns) + " FROM " + r.From + r.Where(condition, r.changed)
	}
	if len(selects) == 0 {
		return nil
	}
	// Each range has a SELECT of its own, since a planner may answer many ORs by reading the whole table.
	return r.stream(ctx, strings.Join(selects, " UNION ALL "), columns, sink)
}

func (r *rangeReader) bounds(keys dataset.Range) (b Bounds, err error) {
	b.From, err = r.bound(keys.From)
	if err != nil {
		return b, err
	}
	b.To, err = r.bound(keys.To)
	if err != nil {
		return b, err
	}
	for b.Shared < min(len(b.From), len(b.To))-1 && b.From[b.Shared] == b.To[b.Shared] {
		b.Shared++
	}
	return b, nil
}

// bound returns the literals for a key in the index's column order, or nil for a nil key.
func (r *rangeReader) bound(key value.Cells) ([]string, error) {
	if key == nil {
		return nil, nil
	}
	values := key.Pick(nil, r.positions).Values(nil)
	literals, ok := r.literals(r.Order, values)
	for i, c := range r.Order {
		// A column of mixed kinds follows its named order only for values of its own kind.
		_, own := c.Stored(values[i])
		ok = ok && own && values[i].Kind != value.Null
	}
	if !ok {
		return nil, fmt.Errorf("%s: %w", r.table, dataset.ErrBound)
	}
	return literals, nil
}
