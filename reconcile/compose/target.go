package compose

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/naming"
)

// targetSchema is a [Target] that has been described. Its schema is empty where there is none.
type targetSchema struct {
	Target
	schema dataset.Schema
}

func (u *union) describeTarget(ctx context.Context) (t targetSchema, err error) {
	t.Target = u.target
	if t.Dataset != nil {
		t.schema, err = t.Dataset.Describe(ctx)
	}
	if errors.Is(err, dataset.ErrAbsent) {
		err = nil
	}
	return t, err
}

func renamed(renames map[string]string, name string) string {
	for from, to := range renames {
		if strings.EqualFold(from, name) {
			return to
		}
	}
	return name
}

// column returns the target's partner for a column of the union, or nil.
func (t targetSchema) column(name string) *dataset.Column {
	names := dataset.ColumnNames(t.schema.Columns)
	for i, own := range names {
		names[i] = renamed(t.Rename, own)
	}
	name = renamed(t.UnionRename, name)
	if partner, ok := naming.Pair([]string{name}, names, true)[name]; ok {
		return &t.schema.Columns[slices.Index(names, partner)]
	}
	return nil
}

// namesBeside returns the names by which the target's columns are matched, but for those that have a constant. A file
// without a header has the others, in that order.
func (t targetSchema) namesBeside(constants map[string]*string) (names []string) {
	for _, c := range t.schema.Columns {
		if name := renamed(t.Rename, c.Name); naming.Find(slices.Collect(maps.Keys(constants)), name) < 0 {
			names = append(names, name)
		}
	}
	return names
}

// keys returns those of the target's unique keys that have only some columns of the union, in the union's names.
func (t targetSchema) keys(columns []string) (keys [][]string) {
	names := map[string]string{}
	for _, name := range columns {
		if partner := t.column(name); partner != nil {
			names[partner.Name] = name
		}
	}
	for _, index := range t.schema.Indexes {
		var key []string
		for _, own := range index.Columns {
			key = append(key, names[own])
		}
		if index.Unique && !slices.Contains(key, "") {
			keys = append(keys, key)
		}
	}
	return keys
}

// inKeyOrder returns some columns as a key of the target orders them, if it has just those.
func (t targetSchema) inKeyOrder(columns []string) []string {
	for _, key := range t.keys(columns) {
		if len(key) == len(columns) {
			return key
		}
	}
	return columns
}
