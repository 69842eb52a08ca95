package jsonfile

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// sampleBytes is how much text a sampled file's columns are taken from.
const sampleBytes = 1 << 20

var errSampleFull = errors.New("the sample is complete")

type reader struct {
	source *codec.Source
	// lines says that an object at the top is a record, never a wrapper around the records.
	lines bool
	// path leads to the array of records. It is empty if they are at the top.
	path    string
	columns codec.FieldNames
	// partial is set if the columns are those of only the first records.
	partial bool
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
	var fields fieldPositions
	err = r.eachRecord(ctx, func(p *parser) error {
		if r.source.Sampled && p.InputOffset() > sampleBytes && len(r.columns.Names) > 0 {
			schema.Rows = max(schema.Rows, r.source.Content.Size()*schema.Rows/p.InputOffset())
			return errSampleFull
		}
		schema.Rows++
		fields.reset()
		return p.record(func(name []byte) error {
			position, err := r.columns.Add(name, fields.likely())
			if err == nil {
				err = fields.add(position, name)
			}
			if err == nil {
				_, err = p.fieldValue()
			}
			return err
		})
	})
	r.partial = errors.Is(err, errSampleFull)
	if r.partial {
		err = nil
	}
	schema.Columns, schema.Identity = codec.UntypedColumns(r.columns.Names), r.path
	return schema, err
}

// eachRecord calls read before each record.
func (r *reader) eachRecord(ctx context.Context, read func(*parser) error) error {
	var arrays []string
	found := r.path == ""
	err := parseFile(ctx, r.source, func(p *parser) error {
		record := func() error { return read(p) }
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

func (r *reader) RawScan(wanted, key []int) *dataset.RawScan {
	return codec.RawCells(r, "json", wanted, key)
}

func (r *reader) Scan(ctx context.Context, wanted []int, sink dataset.Sink) error {
	var (
		// cells has the values of a record's fields, in the file's order.
		cells  value.Cells
		fields fieldPositions
		record = make([]value.Value, len(r.columns.Names))
		emit   = codec.Project(wanted, sink)
	)
	return r.eachRecord(ctx, func(p *parser) error {
		cells = cells[:0]
		fields.reset()
		err := p.record(func(name []byte) (err error) {
			position, known := r.columns.Find(name, fields.likely())
			switch {
			case !known && r.partial:
				return dataset.ErrBeyondSample
			case !known:
				return codec.ErrChanged
			}
			if err = fields.add(position, name); err == nil {
				cells, err = p.appendValue(cells)
			}
			return err
		})
		switch {
		case err != nil:
			return err
		case slices.Equal(fields.positions, wanted):
			return sink(cells)
		}
		clear(record)
		for i, v := range cells.All() {
			record[fields.positions[i]] = v
		}
		return emit(record)
	})
}
