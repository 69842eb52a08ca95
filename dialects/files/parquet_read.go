package files

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

type parquetReader struct{ source *source }

func newParquetReader(src *source) reader { return parquetReader{src} }

// withFile calls use on the open file.
func (r parquetReader) withFile(use func(*parquet.File) error) error {
	handle, err := os.Open(r.source.Path)
	if err != nil {
		return errors.Unwrap(err)
	}
	defer handle.Close()
	var file *parquet.File
	size := r.source.info.Size()
	err = callLibrary(func() (err error) {
		file, err = parquet.OpenFile(handle, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
		return err
	})
	if err != nil {
		return err
	}
	return use(file)
}

func (r parquetReader) describe(context.Context) (schema reconcile.Schema, err error) {
	if r.source.Part != "" {
		return schema, errors.New("a Parquet file has no parts to name after a #")
	}
	err = r.withFile(func(file *parquet.File) error {
		for _, group := range file.RowGroups() {
			schema.Rows += group.NumRows()
		}
		if schema.Rows != file.NumRows() || schema.Rows < 0 || schema.Rows > 0 && len(file.Root().Columns()) == 0 {
			return errRowCount
		}
		seen := map[string]bool{}
		for _, field := range file.Root().Columns() {
			if seen[field.Name()] {
				return fmt.Errorf("the schema repeats the column name %q", field.Name())
			}
			seen[field.Name()] = true
			column := reconcile.Column{Name: field.Name(), Type: value.Type{Kind: value.JSON}, Nullable: field.Optional()}
			if field.Leaf() && !field.Repeated() {
				column.Type, err = typeOfLeaf(file, field)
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

func (r parquetReader) scan(ctx context.Context, wanted []int, sink reconcile.Sink) error {
	return r.readGroups(ctx, wanted, func(s *parquetScan, rows int64) error { return s.readRows(rows, sink) })
}

// readGroups has read take the rows of each row group.
func (r parquetReader) readGroups(ctx context.Context, wanted []int, read func(s *parquetScan, rows int64) error) error {
	return r.withFile(func(file *parquet.File) error {
		s := &parquetScan{file: file, cancelled: ctx.Err}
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

// parquetScan is one pass over the wanted columns of a file.
type parquetScan struct {
	file      *parquet.File
	cancelled func() error
	fields    []*parquetField
	leaves    []*leafCursor
	row       int64
	// err is the first failure of any leaf. After it the values are not to be used.
	err error
}

func (s *parquetScan) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

func (s *parquetScan) readGroup(index int, read func(s *parquetScan, rows int64) error) error {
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

func (s *parquetScan) readRows(rows int64, sink reconcile.Sink) error {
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
			if row = row.Append(v.Kind, v.Bytes); len(row) > maxRecord {
				break
			}
		}
		if len(row) > maxRecord {
			s.fail(errRecordSize)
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
