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
func (m *Mapping) setDomains(rules []option.Rule, lenient bool) error {
	for i := range m.Columns {
		c := &m.Columns[i]
		for n, s := range m.Sides {
			if c.Positions[n] >= 0 {
				c.domain = value.Common(c.domain, s.Schema.Columns[c.Positions[n]].Type.Domain())
			}
		}
	}
	if err := m.applyRules(rules, lenient); err != nil {
		return err
	}
	for i, c := range m.Columns {
		if m.sameStrings(c) {
			// Nothing needs converting, and SQLite keeps text and blobs apart within one column.
			m.Columns[i].domain.Kind = value.Mixed
		}
	}
	return nil
}

// sameStrings reports whether several sides have a column, all as text or all as binary, and in one engine.
func (m *Mapping) sameStrings(c Column) bool {
	var types []value.Type
	for n, s := range m.Sides {
		if c.Positions[n] >= 0 {
			types = append(types, s.Schema.Columns[c.Positions[n]].Type)
		}
	}
	unlike := func(t value.Type) bool { return t.Kind != types[0].Kind || t.Engine != types[0].Engine }
	return len(types) > 1 && !slices.ContainsFunc(types, unlike) &&
		(types[0].Kind == value.Text || types[0].Kind == value.Binary)
}

// applyRules applies each rule's trimming, case folding and tolerance. It needs the domains and the key to be set.
func (m *Mapping) applyRules(rules []option.Rule, lenient bool) error {
	for _, rule := range rules {
		positions, glob, err := m.Find("rule", rule.Column, lenient)
		if err != nil {
			return err
		}
		for _, i := range positions {
			c := &m.Columns[i]
			c.domain.Trim = c.domain.Trim || rule.Trim
			c.domain.Fold = c.domain.Fold || rule.IgnoreCase
			if rule.Tolerance == nil {
				continue
			}
			// A glob, or a rule for many tables, skips the columns that its tolerance does not suit.
			err := m.setTolerance(i, rule.Tolerance, glob)
			if err != nil && !lenient && (!glob || len(m.Key) == 0) {
				return err
			}
		}
	}
	return nil
}

// setTolerance gives column i a tolerance, or says why it cannot have one. glob is set if the rule did not name the
// column exactly.
func (m *Mapping) setTolerance(i int, tolerance *value.Tolerance, glob bool) error {
	c := &m.Columns[i]
	switch {
	case len(m.Key) == 0:
		return m.spelling.Errorf(
			"tolerance on %q needs a key, since whole rows are matched exactly: name one with --key", c.Name)
	case slices.Contains(m.Key, i):
		return fmt.Errorf("tolerance on %q: a key is matched exactly", c.Name)
	case c.domain.Kind != value.Untyped && !tolerance.Suits(c.domain.Kind):
		return fmt.Errorf(
			"tolerance on %q does not suit its type, %s: numbers take an amount or a percentage, and times a duration",
			c.Name, c.domain.Kind)
	case c.tolerance == nil || !glob: // A column's own rule wins over a glob.
		c.tolerance = tolerance
	}
	return nil
}

// setInferredKind gives a column of text files the kind that their values have turned out to be. If they are of
// mixed kinds, a column that rows are joined by becomes text. Any other stays untyped, so that each value is
// compared as its own kind, or else as text.
func (m *Mapping) setInferredKind(i int, kind value.Kind) {
	if kind != value.Mixed {
		m.Columns[i].domain.Kind = kind
	} else if m.joinsBy(i) {
		m.Columns[i].domain.Kind = value.Text
	}
}

// clone returns a copy whose sides and columns can be replaced.
func (m *Mapping) clone() *Mapping {
	cloned := *m
	cloned.Sides, cloned.Columns = slices.Clone(m.Sides), slices.Clone(m.Columns)
	return &cloned
}

// Exact returns the mapping without trimming or case folding.
func (m *Mapping) Exact() *Mapping {
	exact := m.clone()
	for i := range exact.Columns {
		exact.Columns[i].domain.Trim, exact.Columns[i].domain.Fold = false, false
	}
	return exact
}

// WithTargetSchema returns the mapping for a target that has just been created.
func (m *Mapping) WithTargetSchema(schema dataset.Schema) *Mapping {
	created, target := m.clone(), *m.Sides[Target]
	target.Schema = schema
	created.Sides[Target] = &target
	return created
}

// WithTargetTypes returns the mapping for a new target whose columns have been given types. It compares values as
// later runs will, once they find the table with those types.
func (m *Mapping) WithTargetTypes(columns []dataset.Column) *Mapping {
	typed, target := m.clone(), *m.Sides[Target]
	target.Columns = columns[:len(target.Columns)]
	typed.Sides[Target] = &target
	for i, c := range target.Columns {
		domain := &typed.Columns[i].domain
		common := value.Common(m.Sides[Source].Columns[i].Type.Domain(), c.Type.Domain())
		domain.Kind, domain.Elem = common.Kind, common.Elem
	}
	return typed
}
