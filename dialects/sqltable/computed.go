package sqltable

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

// A computed column is a [Column] whose Quoted is an expression. So statements read and hash it as they do any other,
// along the indexes of the table itself.

var _ dataset.Computer = (*Table)(nil)

// Compute implements [dataset.Computer].
func (t *Table) Compute(expressions map[string]string) dataset.Dataset {
	return &Table{db: t.db, schema: t.schema, name: t.name, query: t.query, expressions: expressions}
}

var errComputedTarget = errors.New("a target with computed columns can only be audited: compute them on the source")

// addComputed returns a copy of a relation that has the table's computed columns too.
func (t *Table) addComputed(ctx context.Context, own *Relation) (*Relation, error) {
	relation := *own
	relation.Columns, relation.Indexes = slices.Clone(own.Columns), slices.Clone(own.Indexes)
	relation.Unwritable = errComputedTarget
	for _, name := range slices.Sorted(maps.Keys(t.expressions)) {
		c, err := t.describeExpression(ctx, own, t.expressions[name])
		if err != nil {
			return nil, fmt.Errorf("compute %s: %w", name, err)
		}
		c.Name = name
		replaced := slices.IndexFunc(own.Columns, func(c *Column) bool { return strings.EqualFold(c.Name, name) })
		if replaced < 0 {
			relation.Columns = append(relation.Columns, c)
			continue
		}
		c.Name, relation.Columns[replaced] = own.Columns[replaced].Name, c
		relation.Indexes = slices.DeleteFunc(relation.Indexes, func(index Index) bool {
			return slices.Contains(index.Columns, c.Name)
		})
	}
	return &relation, nil
}

// describeExpression vets an expression, and returns its column without a name.
//
// It is parsed as part of a filter, both inside parentheses and without them. So it cannot close those around it, and
// holds no aggregate, window or set of rows.
func (t *Table) describeExpression(ctx context.Context, relation *Relation, expression string) (*Column, error) {
	const standIn = "reconcile computed"
	sql, quoted := "("+expression+"\n)", t.db.dialect.Quote(standIn)
	var columns []*Column
	malformed := false
	err := t.db.Session(ctx, false, func(s *Session) error {
		head := "SELECT 1 FROM " + relation.From + " WHERE "
		err := s.parse(ctx, head+sql+" IS NULL", head+expression+"\n IS NULL")
		malformed = t.db.isMalformed(ctx, err)
		if err == nil {
			columns, err = t.db.dialect.DescribeQuery(ctx, s,
				"(SELECT "+sql+" AS "+quoted+" FROM "+relation.From+" WHERE 1 = 0) AS q")
		}
		return err
	})
	if malformed {
		return nil, fmt.Errorf("want one SQL expression: %w", err)
	} else if err != nil {
		return nil, err
	}
	c := columns[0]
	if t.db.syntax.ExactType != nil {
		sql = t.db.syntax.ExactType(sql, c)
	}
	c.Quoted, c.Read = sql, strings.ReplaceAll(c.Read, quoted, sql)
	for i, rendering := range c.Renderings {
		c.Renderings[i].SQL = strings.ReplaceAll(rendering.SQL, quoted, sql)
	}
	c.Nullable, c.Generated, c.Orders = true, true, nil
	c.expression, c.inputs = expression, inputsOf(expression, relation)
	c.volatile = !readsOnlyItsRow(expression, relation)
	return c, nil
}

// hidesNames matches what lets an expression read a column without naming it: a subquery, a name with escapes, or a
// comment that MySQL runs.
var hidesNames = regexp.MustCompile(`(?i)\b(select|table)\b|\bu&|/\*M?!|\.\s*\*`)

// inputsOf names the columns that an expression may read. For one that may read a whole row, it gives the glob *.
func inputsOf(expression string, relation *Relation) []string {
	name := regexp.QuoteMeta(relation.Name)
	if relation.Derived {
		name += "|q"
	}
	// A column's qualifier is followed by a name, but so is the row in PostgreSQL's orders.to_json.
	row := regexp.MustCompile(`(?i)(?:^|[^\pL\pN_$])(?:` + name + `)(?:"?\s*\.\s*"?([\pL\pN_$]+)|$|[^\pL\pN_$])`)
	readsRow := func(match []string) bool { return mentioned(match[1], relation.Columns) == nil }
	if hidesNames.MatchString(expression) || slices.ContainsFunc(row.FindAllStringSubmatch(expression, -1), readsRow) {
		return []string{"*"}
	}
	names := []string{}
	for _, c := range mentioned(expression, relation.Columns) {
		names = append(names, c.Name)
	}
	return names
}

// computed reports whether the column is the user's expression.
func (c *Column) computed() bool { return c.expression != "" }

// computedInputs is [dataset.Schema.Inputs].
func (r *Relation) computedInputs() map[string][]string {
	inputs := map[string][]string{}
	for _, c := range r.Columns {
		if c.computed() {
			inputs[c.Name] = c.inputs
		}
	}
	return inputs
}
