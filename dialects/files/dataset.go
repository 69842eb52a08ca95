package files

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

// reader is one format's way of reading a file.
type reader interface {
	// describe finds the layout, and gives what the schema says of the content.
	// Rows is 0 only if there are none, and Identity names the part that is read.
	describe(ctx context.Context) (reconcile.Schema, error)
	// scan passes on the wanted columns of every record. It follows describe, and may run several times at once.
	scan(ctx context.Context, wanted []int, sink reconcile.Sink) error
}

// packer is a reader that has a packed form for its records.
type packer interface {
	// pack is [reconcile.Packer.Pack] for some wanted columns, of which key holds positions.
	pack(wanted, key []int) *reconcile.Packing
}

// packCells takes a record's cells for its packed form.
func packCells(r reader, format Format, wanted, key []int) *reconcile.Packing {
	return &reconcile.Packing{
		Form: "cells of " + string(format), NewUnpacker: func() func([]byte) value.Cells { return func(cells []byte) value.Cells { return cells } },
		Scan: func(ctx context.Context, sink reconcile.PackedSink) error {
			picked := make(value.Cells, 0, keyBuffer)
			return r.scan(ctx, wanted, func(cells value.Cells) error {
				picked = cells.Pick(picked[:0], key)
				return sink(picked, cells)
			})
		},
	}
}

// keyBuffer is the room for a key. Less would share a cache line with that of the other file.
const keyBuffer = 256

// picking returns a function that takes a record with a place for every column, and passes on the wanted ones.
func picking(wanted []int, sink reconcile.Sink) func(record []value.Value) error {
	var cells value.Cells
	return func(record []value.Value) error {
		row := cells[:0]
		for _, position := range wanted {
			row = row.Append(record[position].Kind, record[position].Bytes)
		}
		cells = row
		return sink(row)
	}
}

type dataset struct {
	source    *source
	newReader func(*source) reader

	// mu guards the first Describe, which sets reader and schema.
	mu     sync.Mutex
	reader reader
	schema *reconcile.Schema
}

// Open returns a file as a dataset. It reads nothing until the dataset is used.
func Open(file reconcile.File) (reconcile.Dataset, error) {
	format, err := FormatOf(file.Path)
	if err != nil {
		return nil, err
	}
	return &dataset{source: &source{File: file}, newReader: codecs[format].newReader}, nil
}

func (d *dataset) String() string {
	if d.source.Part == "" {
		return d.source.Path
	}
	return d.source.Path + "#" + d.source.Part
}

func (d *dataset) Describe(ctx context.Context) (reconcile.Schema, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.schema == nil {
		schema, err := d.describe(ctx)
		if err != nil {
			return reconcile.Schema{}, d.named(err)
		}
		d.schema = &schema
	}
	schema := *d.schema
	schema.Columns, schema.Warnings = slices.Clone(schema.Columns), slices.Clone(schema.Warnings)
	return schema, nil
}

func (d *dataset) describe(ctx context.Context) (reconcile.Schema, error) {
	identity, err := d.source.identify()
	if err != nil {
		return reconcile.Schema{}, err
	}
	var schema reconcile.Schema
	if d.source.info.Size() > 0 {
		d.reader = d.newReader(d.source)
		if schema, err = d.reader.describe(ctx); err != nil {
			return schema, err
		}
	}
	if len(schema.Columns) > maxColumns {
		return schema, errColumns
	}
	schema.Name, _, _ = splitName(d.source.Path)
	schema.Identity, schema.Static = identity+"#"+schema.Identity, true
	if schema.Rows == 0 {
		schema.Warnings = append(schema.Warnings, d.String()+" is empty: it has no rows")
	}
	return schema, nil
}

func (d *dataset) Scan(ctx context.Context, sel reconcile.Selection, sink reconcile.Sink) error {
	wanted, empty, err := d.locate(ctx, sel)
	if err != nil || empty {
		return cmp.Or(err, ctx.Err())
	}
	return d.conclude(d.reader.scan(ctx, wanted, sink))
}

// Pack implements [reconcile.Packer].
func (d *dataset) Pack(ctx context.Context, sel reconcile.Selection) (packing *reconcile.Packing) {
	wanted, empty, err := d.locate(ctx, sel)
	if format, packs := d.reader.(packer); packs && err == nil && !empty {
		packing = format.pack(wanted, sel.Key)
	}
	if packing == nil {
		return nil
	}
	scan := packing.Scan
	packing.Scan = func(ctx context.Context, sink reconcile.PackedSink) error { return d.conclude(scan(ctx, sink)) }
	return packing
}

// locate returns the positions of a selection's columns, unless the file has no rows.
func (d *dataset) locate(ctx context.Context, sel reconcile.Selection) (wanted []int, empty bool, err error) {
	schema, err := d.Describe(ctx)
	switch {
	case err != nil:
		return nil, false, err
	case sel.Where != "":
		return nil, false, d.named(errWhere)
	case schema.Rows == 0:
		return nil, true, nil
	}
	for _, name := range sel.Columns {
		position := slices.IndexFunc(schema.Columns, func(c reconcile.Column) bool { return c.Name == name })
		if wanted = append(wanted, position); position < 0 {
			return nil, false, d.named(fmt.Errorf("no column %q", name))
		}
	}
	return wanted, false, nil
}

// conclude gives the outcome of a reading that ended with err.
func (d *dataset) conclude(err error) error {
	if err == nil {
		err = d.source.checkUnchanged()
	}
	return d.named(err)
}

func (d *dataset) named(err error) error { return inFile(d.String(), err) }

// untypedColumns describes columns whose type the file does not state.
func untypedColumns(names []string) []reconcile.Column {
	columns := make([]reconcile.Column, len(names))
	for i, name := range names {
		columns[i] = reconcile.Column{Name: name, Type: value.Type{Kind: value.Untyped}, Nullable: true}
	}
	return columns
}

// stringKind is Text, but for the spelling of binary values, which takes its type from what it is compared with.
func stringKind(text []byte) value.Kind {
	if bytes.HasPrefix(text, []byte(`\x`)) {
		return value.Untyped
	}
	return value.Text
}

// inFile puts a file's name before an error, if there is one.
func inFile(name string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

func atLine(line int, err error) error { return fmt.Errorf("line %d: %w", line, err) }
