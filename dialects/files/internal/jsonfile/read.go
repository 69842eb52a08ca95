package jsonfile

import (
	"context"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

type reader struct {
	source *codec.Source
	// lines says that an object at the top is a record, never a wrapper around the records.
	lines bool
	// path leads to the array of records. It is empty if they are at the top.
	path    string
	columns codec.FieldNames
}

// NewReader returns a reader for a .json file.
func NewReader(src *codec.Source) codec.Reader { return &reader{source: src} }

// NewLinesReader returns a reader for JSON Lines.
func NewLinesReader(src *codec.Source) codec.Reader { return &reader{source: src, lines: true} }

func (r *reader) Describe(ctx context.Context) (schema dataset.Schema, err error) {
	r.path = codec.RecordPath(r.source.Part)
	if r.source.Part == "" && !r.lines {
		r.path, err = r.findRecords(ctx)
		if err != nil {
			return schema, err
		}
	}
	// lastUse holds, for each column, the number of the last record that had it.
	var lastUse []int64
	err = r.eachRecord(ctx, func(members value.Cells) (err error) {
		schema.Rows++
		position := -1
		for len(members) > 0 {
			var name value.Value
			name, members = members.Next()
			_, members = members.Next()
			position, err = r.columns.Add(name.Bytes, position+1)
			if err != nil {
				return err
			}
			if position == len(lastUse) {
				lastUse = append(lastUse, 0)
			}
			if lastUse[position] == schema.Rows {
				return fmt.Errorf("a record repeats the field %q", name.Bytes)
			}
			lastUse[position] = schema.Rows
		}
		return nil
	})
	schema.Columns, schema.Identity = codec.UntypedColumns(r.columns.Names), r.path
	return schema, err
}

// eachRecord calls visit with the members of each record: a cell for each name, followed by one for its value. They
// are valid only during the call.
func (r *reader) eachRecord(ctx context.Context, visit func(value.Cells) error) error {
	var object recordBuffer
	var arrays []string
	found := r.path == ""
	err := parseFile(ctx, r.source, func(p *parser) error {
		record := func() error {
			if err := object.read(p); err != nil {
				return err
			}
			return visit(object.members)
		}
		return p.topLevel(func() error {
			switch {
			case r.path == "" && p.PeekKind() == '[':
				return p.elements(record)
			case r.path == "":
				return record()
			}
			return p.walk("", func(path string) error {
				if path == r.path {
					found = true
					return p.elements(record)
				}
				if len(arrays) < 10 && path != "" && !slices.Contains(arrays, path) {
					arrays = append(arrays, path)
				}
				return p.elements(p.SkipValue)
			})
		})
	})
	if err == nil && !found {
		return fmt.Errorf("there is no array at %q; the file has these: %q", r.path, arrays)
	}
	return err
}

func (r *reader) Pack(wanted, key []int) *dataset.RawScan {
	return codec.PackCells(r, "json", wanted, key)
}

func (r *reader) Scan(ctx context.Context, wanted []int, sink dataset.Sink) error {
	emit := codec.Project(wanted, sink)
	record := make([]value.Value, len(r.columns.Names))
	return r.eachRecord(ctx, func(members value.Cells) error {
		clear(record)
		position := -1
		for len(members) > 0 {
			var known bool
			var name value.Value
			name, members = members.Next()
			position, known = r.columns.Find(name.Bytes, position+1)
			if !known {
				return codec.ErrChanged
			}
			record[position], members = members.Next()
		}
		return emit(record)
	})
}
