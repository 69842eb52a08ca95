package files

import (
	"context"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

type jsonReader struct {
	source *source
	// lines says that an object at the top is a record, never a wrapper around the records.
	lines bool
	// path leads to the array of records. It is empty if they are at the top.
	path    string
	columns fieldNames
}

func newJSONReader(src *source) reader      { return &jsonReader{source: src} }
func newJSONLinesReader(src *source) reader { return &jsonReader{source: src, lines: true} }

func (r *jsonReader) describe(ctx context.Context) (schema reconcile.Schema, err error) {
	if r.path = recordPath(r.source.Part); r.source.Part == "" && !r.lines {
		if r.path, err = r.findRecords(ctx); err != nil {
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
			if position, err = r.columns.add(name.Bytes, position+1); err != nil {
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
	schema.Columns, schema.Identity = untypedColumns(r.columns.names), r.path
	return schema, err
}

// eachRecord passes on the members of each record, as a [jsonObject] has them. They are valid only during the call.
func (r *jsonReader) eachRecord(ctx context.Context, visit func(value.Cells) error) error {
	var object jsonObject
	var arrays []string
	found := r.path == ""
	err := r.source.parseJSON(ctx, func(p *jsonParser) error {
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

func (r *jsonReader) pack(wanted, key []int) *reconcile.Packing {
	return packCells(r, JSON, wanted, key)
}

func (r *jsonReader) scan(ctx context.Context, wanted []int, sink reconcile.Sink) error {
	emit := picking(wanted, sink)
	record := make([]value.Value, len(r.columns.names))
	return r.eachRecord(ctx, func(members value.Cells) error {
		clear(record)
		position := -1
		for len(members) > 0 {
			var known bool
			var name value.Value
			name, members = members.Next()
			if position, known = r.columns.find(name.Bytes, position+1); !known {
				return errChanged
			}
			record[position], members = members.Next()
		}
		return emit(record)
	})
}
