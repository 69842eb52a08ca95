package compose

import (
	"context"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// shard is a [Shard] in the columns of its union.
type shard struct {
	Shard
	union  *union
	number int
}

var _ dataset.Finder = (*shard)(nil)

func (m *shard) String() string { return m.Dataset.String() }

func (m *shard) Describe(ctx context.Context) (dataset.Schema, error) {
	l, err := m.union.described(ctx)
	if err != nil {
		return dataset.Schema{}, err
	}
	schema := l.schema
	schema.Rows = l.own[m.number].Rows
	return schema, nil
}

// selection is one shard's part in a selection of the union.
type selection struct {
	// own selects the shard's own columns, and has the part of the key that is among them.
	own dataset.Selection
	// columns and key lay out the union's rows and keys around those of own.
	columns, key template
	// empty is set for a file that has neither rows nor columns.
	empty bool
}

func (m *shard) selection(ctx context.Context, sel dataset.Selection) (*selection, error) {
	l, err := m.union.described(ctx)
	if err != nil {
		return nil, err
	}
	schema, origins := l.own[m.number], l.origins[m.number]
	s := &selection{own: sel, empty: len(schema.Columns) == 0}
	s.own.Columns, s.own.Key, s.own.Where = nil, nil, dataset.AllOf(m.Where, sel.Where)
	for _, name := range sel.Columns {
		from, ok := origins[name]
		if !ok && !s.empty {
			return nil, m.lacks(name)
		}
		s.columns = append(s.columns, from)
		if from.column != "" {
			s.own.Columns = append(s.own.Columns, from.column)
		}
	}
	for _, position := range sel.Key {
		from := s.columns[position]
		s.key = append(s.key, from)
		if from.column != "" {
			s.own.Key = append(s.own.Key, slices.Index(s.own.Columns, from.column))
		}
	}
	if s.own.Columns == nil && !s.empty {
		s.own.Columns = []string{schema.Columns[0].Name} // Something must be read, if only to count the rows.
	}
	if sel.Since != nil {
		since := *sel.Since
		since.Column, err = m.ownColumn(ctx, since.Column)
		s.own.Since = &since
	}
	return s, err
}

func (m *shard) lacks(name string) error {
	return fmt.Errorf("%s has no column %q, which another source has: give it one with map, set or compute, "+
		"or ignore the column", m, name)
}

// ownColumn returns the shard's name for a column whose values are to tell its rows apart.
func (m *shard) ownColumn(ctx context.Context, name string) (string, error) {
	l, err := m.union.described(ctx)
	if err != nil {
		return "", err
	}
	switch from, ok := l.origins[m.number][name]; {
	case !ok:
		return "", m.lacks(name)
	case from.column == "":
		return "", fmt.Errorf("column %q of %s is a constant, so it cannot tell which rows are recent", name, m)
	default:
		return from.column, nil
	}
}

func (m *shard) Scan(ctx context.Context, sel dataset.Selection, sink dataset.Sink) error {
	s, err := m.selection(ctx, sel)
	if err != nil || s.empty {
		return err
	}
	return m.Dataset.Scan(ctx, s.own, s.columns.filling(sink))
}

func (m *shard) CanFind(ctx context.Context, sel dataset.Selection) (bool, error) {
	s, err := m.selection(ctx, sel)
	finder, ok := m.Dataset.(dataset.Finder)
	if err != nil || !ok || len(s.own.Key) == 0 {
		return false, err
	}
	return finder.CanFind(ctx, s.own)
}

// Find asks only for the keys that have the shard's constants.
func (m *shard) Find(ctx context.Context, sel dataset.Selection, keys []value.Cells, sink dataset.Sink) error {
	s, err := m.selection(ctx, sel)
	if err != nil {
		return err
	}
	var own []value.Cells
	var scratch []byte
	for _, key := range keys {
		if s.key.fits(key, &scratch) {
			own = append(own, s.key.strip(key))
		}
	}
	finder, err := ability[dataset.Finder](m)
	if err != nil || own == nil {
		return err
	}
	return finder.Find(ctx, s.own, own, s.columns.filling(sink))
}

// template is the cells of a row or a key, of which some are constants.
type template []origin

func isConstant(from origin) bool { return from.column == "" }

// fill appends to dst the whole row for the cells that are not constants.
func (t template) fill(dst, own value.Cells) value.Cells {
	for _, from := range t {
		v := from.constant
		if from.column != "" {
			v, own = own.Next()
		}
		dst = dst.Append(v.Kind, v.Bytes)
	}
	return dst
}

// filling returns a sink that passes on whole rows.
func (t template) filling(sink dataset.Sink) dataset.Sink {
	if !slices.ContainsFunc(t, isConstant) {
		return sink
	}
	var row value.Cells
	return func(own value.Cells) error {
		row = t.fill(row[:0], own)
		return sink(row)
	}
}

// strip returns the cells of a whole row that are not constants. It returns nil for nil.
func (t template) strip(row value.Cells) (own value.Cells) {
	for i, v := range row.All() {
		if t[i].column != "" {
			own = own.Append(v.Kind, v.Bytes)
		}
	}
	return own
}

// fits reports whether a whole row has the constants. It uses *scratch as working space.
func (t template) fits(row value.Cells, scratch *[]byte) bool {
	for i, v := range row.All() {
		if c := t[i].constant; t[i].column == "" && !(value.Domain{Kind: c.Kind}).Equal(c, v, scratch) {
			return false
		}
	}
	return true
}

// constants returns the positions and the values of the constants.
func (t template) constants() (positions []int, values value.Cells) {
	for i, from := range t {
		if isConstant(from) {
			positions, values = append(positions, i), values.Append(from.constant.Kind, from.constant.Bytes)
		}
	}
	return positions, values
}
