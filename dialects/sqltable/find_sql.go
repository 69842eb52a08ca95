package sqltable

import (
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/value"
)

// literals returns SQL for each value as its column stores it, and "" for NULL.
func (v *View) literals(columns []*Column, values []value.Value) ([]string, bool) {
	tuple := make([]string, len(columns))
	for i, c := range columns {
		stored, ok := c.Stored(values[i])
		if c.MixedKinds && (!ok || values[i].Kind == value.Binary) {
			stored, ok = values[i], true
		}
		if stored.Kind == value.Null {
			ok = c.Nullable
		} else if ok {
			tuple[i], ok = v.table.db.dialect.Literal(c, stored)
		}
		if !ok {
			return nil, false
		}
	}
	return tuple, true
}

// match returns the condition, as an operand of AND, for the rows that have one of a batch's keys. declared says that
// only keys which are stored in their columns' own kinds are wanted.
func (v *View) match(batch *lookup, declared bool) string {
	matchKeys := v.table.db.syntax.MatchAnyKind
	if declared {
		matchKeys = v.table.db.syntax.MatchKeys
	}
	conditions := batch.nulls
	if len(batch.known) > 0 {
		conditions = append(conditions, matchKeys(v.Relation.From, batch.known, batch.tuples))
	}
	return strings.Join(conditions, " AND ")
}

// Tuple puts some expressions in parentheses.
func Tuple(parts []string) string { return "(" + strings.Join(parts, ", ") + ")" }

// minGroupSize is the mean number of keys with one prefix from which it pays to name the prefix once.
const minGroupSize = 8

// MatchByPrefix is a [Syntax.MatchKeys] for an engine that plans a list of values faster than one of tuples. It has a
// list for each run of tuples that differ only in their last literal, and reports false if those runs are short.
func MatchByPrefix(columns []*Column, tuples [][]string) (condition string, ok bool) {
	var conditions []string
	last, start := len(columns)-1, 0
	for i := 1; i <= len(tuples); i++ {
		if i < len(tuples) && slices.Equal(tuples[i][:last], tuples[start][:last]) {
			continue
		}
		if len(conditions)*minGroupSize > len(tuples) {
			return "", false
		}
		var prefix strings.Builder
		for k, c := range columns[:last] {
			prefix.WriteString(c.Quoted + " = " + tuples[start][k] + " AND ")
		}
		values := List(tuples[start:i], func(tuple []string) string { return tuple[last] })
		conditions, start = append(conditions, prefix.String()+columns[last].Quoted+" IN ("+values+")"), i
	}
	return anyOf(conditions), true
}

// InList is the default [Syntax.MatchKeys].
func InList(_ string, columns []*Column, tuples [][]string) string {
	if len(columns) == 1 {
		return columns[0].Quoted + " IN (" + List(tuples, func(tuple []string) string { return tuple[0] }) + ")"
	}
	return "(" + Names(columns) + ") IN (" + List(tuples, Tuple) + ")"
}
