package parquetfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

type reader struct{ source *codec.Source }

// NewReader returns a reader for a Parquet file.
func NewReader(src *codec.Source) codec.Reader { return &reader{source: src} }

// withFile calls use on the open file.
func (r *reader) withFile(use func(*parquet.File) error) error {
	handle, err := r.source.Content.Open()
	if err != nil {
		return err
	}
	defer handle.Close()
	var file *parquet.File
	err = callLibrary(func() (err error) {
		file, err = parquet.OpenFile(handle, r.source.Content.Size(),
			parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true), pageCodecs)
		return err
	})
	if err != nil {
		return err
	}
	return use(file)
}

func (r *reader) Describe(context.Context) (schema dataset.Schema, err error) {
	if r.source.Part != "" {
		return schema, errors.New("a Parquet file has no parts to name after a #")
	}
	err = r.withFile(func(file *parquet.File) error {
		for _, group := range file.RowGroups() {
			schema.Rows += group.NumRows()
		}
		// Some writers leave the file's own count at 0.
		if schema.Rows != cmp.Or(file.NumRows(), schema.Rows) || schema.Rows < 0 ||
			schema.Rows > 0 && len(file.Root().Columns()) == 0 {
			return errRowCount
		}
		seen := map[string]bool{}
		for _, field := range file.Root().Columns() {
			if seen[field.Name()] {
				return fmt.Errorf("the schema repeats the column name %q", field.Name())
			}
			seen[field.Name()] = true
			column := dataset.Column{Name: field.Name(), Nullable: field.Optional()}
			column.Type.Kind = value.JSON // Lists, maps and structs are read as JSON.
			if field.Leaf() && !field.Repeated() {
				column.Type, err = typeOfLeaf(field)
				if err != nil {
					return err
				}
			}
			schema.Columns = append(schema.Columns, column)
		}
		return nil
	})
	return schema, err
}

func (r *reader) Scan(ctx context.Context, wanted []int, sink dataset.Sink) error {
	return r.readGroups(ctx, wanted, func(s *fileScan, rows int64) error { return s.readRows(rows, sink) })
}

// readGroups opens the wanted columns of each row group in turn, and calls read to consume its rows.
func (r *reader) readGroups(ctx context.Context, wanted []int, read func(s *fileScan, rows int64) error) error {
	return r.withFile(func(file *parquet.File) error {
		s := &fileScan{file: file, cancelled: ctx.Err}
		for _, position := range wanted {
			s.fields = append(s.fields, s.newField(file.Root().Columns()[position]))
		}
		if s.err != nil {
			return s.err
		}
		for i := range file.RowGroups() {
			if err := s.readGroup(i, read); err != nil {
				return fmt.Errorf("row %d: %w", s.row, err)
			}
		}
		return nil
	})
}

// fileScan is one pass over the wanted columns of a file.
type fileScan struct {
	file      *parquet.File
	cancelled func() error
	fields    []*fieldReader
	leaves    []*leafCursor
	row       int64
	// err is the first failure of any leaf. After it the values are not to be used.
	err error
}

func (s *fileScan) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *fileScan) readGroup(index int, read func(s *fileScan, rows int64) error) error {
	group, chunks := s.file.RowGroups()[index], s.file.Metadata().RowGroups[index].Columns
	for _, leaf := range s.leaves {
		column := leaf.column.Index()
		if column < 0 || column >= len(chunks) {
			return errSchema
		}
		if err := checkPageSizes(s.file, &chunks[column].MetaData); err != nil {
			s.row++
			return err
		}
		err := callLibrary(func() error {
			leaf.pages = group.ColumnChunks()[column].Pages()
			return nil
		})
		if err != nil {
			return err
		}
		defer leaf.close()
	}
	if err := read(s, group.NumRows()); err != nil {
		return err
	}
	if slices.ContainsFunc(s.leaves, (*leafCursor).more) {
		s.fail(errRowCount)
	}
	return s.err
}

func (s *fileScan) readRows(rows int64, sink dataset.Sink) error {
	var row value.Cells
	for range rows {
		s.row++
		row = row[:0]
		for _, field := range s.fields {
			var v value.Value
			if field.flat != nil {
				v = field.flat.next()
			} else {
				v = field.nextDocument()
			}
			row = row.Append(v.Kind, v.Bytes)
			if len(row) > codec.MaxRecord {
				break
			}
		}
		if len(row) > codec.MaxRecord {
			s.fail(codec.ErrRecordSize)
		}
		if s.err != nil {
			return s.err
		}
		if err := sink(row); err != nil {
			return err
		}
	}
	return nil
}
