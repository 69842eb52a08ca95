package mapping

import (
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/option"
	"github.com/reconcile/reconcile/reconcile/value"
)

// A column's domain is the terms on which its values are compared: the type that they are
// converted to, and whether white space and letter case count. Only this file sets one.

// Domain returns the terms on which the column's values are compared.
func (c *Column) Domain() value.Domain { return c.domain }

// setDomains gives each column the terms on which it is compared, by its sides' types and the rules.
// It needs the key to be set.
func (l *Mapping) setDomains(rules []option.Rule, lenient bool) error {
	for i := range l.Columns {
		c := &l.Columns[i]
		for n, s := range l.Sides {
			if c.Positions[n] >= 0 {
				c.domain = value.Common(c.domain, s.Schema.Columns[c.Positions[n]].Type.Domain())
			}
		}
	}
	if err := l.applyRules(rules, lenient); err != nil {
		return err
	}
	for i, c := range l.Columns {
		if l.sameStrings(c) {
			// Nothing needs converting, and SQLite keeps text and blobs apart within one column.
			l.Columns[i].domain.Kind = value.Mixed
		}
	}
	return nil
}

// sameStrings reports whether several sides have a column, all as text or all as binary, and in one engine.
func (l *Mapping) sameStrings(c Column) bool {
	var types []value.Type
	for n, s := range l.Sides {
		if c.Positions[n] >= 0 {
			types = append(types, s.Schema.Columns[c.Positions[n]].Type)
		}
	}
	unlike := func(t value.Type) bool { return t.Kind != types[0].Kind || t.Engine != types[0].Engine }
	return len(types) > 1 && !slices.ContainsFunc(types, unlike) &&
		(types[0].Kind == value.Text || types[0].Kind == value.Binary)
}

// applyRules needs the domains and the key to be set.
func (l *Mapping) applyRules(rules []option.Rule, lenient bool) error {
	for _, rule := range rules {
		positions, glob, err := l.Find("rule", rule.Column, lenient)
		if err != nil {
			return err
		}
		for _, i := range positions {
			c := &l.Columns[i]
			c.domain.Trim = c.domain.Trim || rule.Trim
			c.domain.Fold = c.domain.Fold || rule.IgnoreCase
			if rule.Tolerance == nil {
				continue
			}
			// A glob, or a rule for many tables, passes over the columns that it does not suit.
			if err := l.tolerate(i, rule.Tolerance, glob); err != nil && !lenient && (!glob || len(l.Key) == 0) {
				return err
			}
		}
	}
	return nil
}

func (l *Mapping) tolerate(i int, tolerance *value.Tolerance, glob bool) error {
	switch c := &l.Columns[i]; {
	case len(l.Key) == 0:
		return l.spelling.Errorf(
			"tolerance on %q needs a key, since whole rows are matched exactly: name one with --key",
			c.Name,
		)
	case slices.Contains(l.Key, i):
		return fmt.Errorf("tolerance on %q: a key is matched exactly", c.Name)
	case c.domain.Kind != value.Untyped && !tolerance.Suits(c.domain.Kind):
		return fmt.Errorf(
			"tolerance on %q does not suit its type, %s: numbers take an amount or a percentage, and times a duration",
			c.Name,
			c.domain.Kind,
		)
	case c.tolerance == nil || !glob: // A column's own rule wins over a glob.
		c.tolerance = tolerance
	}
	return nil
}

// setInferredKind gives a column of text files the kind that their values have turned out to be.
// Where they are of many kinds, the domain stays untyped, and each is compared as its own kind or else by its spelling.
func (l *Mapping) setInferredKind(i int, kind value.Kind) {
	if kind != value.Mixed {
		l.Columns[i].domain.Kind = kind
	} else if l.joinsBy(i) {
		l.Columns[i].domain.Kind = value.Text
	}
}

// clone returns a copy whose sides and columns can be replaced.
func (l *Mapping) clone() *Mapping {
	cloned := *l
	cloned.Sides, cloned.Columns = slices.Clone(l.Sides), slices.Clone(l.Columns)
	return &cloned
}

// Exact returns the mapping without trimming or case folding.
func (l *Mapping) Exact() *Mapping {
	exact := l.clone()
	for i := range exact.Columns {
		exact.Columns[i].domain.Trim, exact.Columns[i].domain.Fold = false, false
	}
	return exact
}

// WithTargetSchema returns the mapping for a target that has just been created.
func (l *Mapping) WithTargetSchema(schema dataset.Schema) *Mapping {
	created, to := l.clone(), *l.Sides[Target]
	to.Schema = schema
	created.Sides[Target] = &to
	return created
}

// WithTargetTypes returns the mapping for a new target whose columns have been given types.
// It compares on the terms that later runs will.
func (l *Mapping) WithTargetTypes(columns []dataset.Column) *Mapping {
	typed, to := l.clone(), *l.Sides[Target]
	to.Columns = columns[:len(to.Columns)]
	typed.Sides[Target] = &to
	for i, c := range to.Columns {
		domain := &typed.Columns[i].domain
		common := value.Common(l.Sides[Source].Columns[i].Type.Domain(), c.Type.Domain())
		domain.Kind, domain.Elem = common.Kind, common.Elem
	}
	return typed
}
