package parquetfile

import (
	"encoding/binary"
	"errors"
	"io"
	"math"
	"os"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

const (
	// A row group is held in memory until it is full.
	rowGroupBytes = 32 << 20
	batchBytes    = 64 << 10
)

// encoder keeps the rows in a temporary file until the last has come,
// because only then is it known which type holds all of a column's values.
type encoder struct {
	out      io.Writer
	columns  []dataset.Column
	profiles []profile
	spool    *os.File
	// batch holds the latest rows. Each batch is written to the spool file as its size and then its cells.
	batch value.Cells
}

// NewEncoder returns an encoder that writes nothing to out until it is finished. It must be closed.
func NewEncoder(out io.Writer, columns []dataset.Column, options codec.EncoderOptions) (codec.Encoder, error) {
	spool, err := os.CreateTemp(options.TempDir, "reconcile-*.rows")
	if err != nil {
		return nil, err
	}
	// On systems that allow an open file to be removed, this leaves nothing behind even if the process is killed.
	_ = os.Remove(spool.Name())
	return &encoder{out: out, columns: columns, profiles: make([]profile, len(columns)), spool: spool}, nil
}

func (e *encoder) Write(row value.Cells) error {
	for i, v := range row.All() {
		e.profiles[i].add(v)
	}
	e.batch = append(e.batch, row...)
	if len(e.batch) < batchBytes {
		return nil
	}
	return e.spill()
}

func (e *encoder) spill() error {
	err := binary.Write(e.spool, binary.BigEndian, int64(len(e.batch)))
	if err == nil {
		_, err = e.spool.Write(e.batch)
	}
	e.batch = e.batch[:0]
	return err
}

// orderedGroup keeps its fields in the given order, where [parquet.Group] sorts them.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func (e *encoder) Finish() error {
	if err := e.spill(); err != nil {
		return err
	}
	root, stores := orderedGroup{Group: parquet.Group{}}, make([]storeFunc, len(e.columns))
	for i, column := range e.columns {
		var node parquet.Node
		node, stores[i] = e.profiles[i].storage(column.Type)
		root.Group[column.Name] = parquet.Optional(node)
		root.fields = append(root.fields, parquet.Group{column.Name: parquet.Optional(node)}.Fields()...)
	}
	w := parquet.NewWriter(e.out, parquet.NewSchema("records", root), parquet.Compression(&parquet.Snappy),
		parquet.DefaultEncoding(&parquet.Plain), parquet.DataPageVersion(1))
	spool, inGroup := io.NewSectionReader(e.spool, 0, math.MaxInt64), 0
	values := make([][]parquet.Value, len(e.columns))
	for {
		var size int64
		err := binary.Read(spool, binary.BigEndian, &size)
		if errors.Is(err, io.EOF) {
			return w.Close()
		}
		if err == nil {
			e.batch = slices.Grow(e.batch[:0], int(size))[:size]
			_, err = io.ReadFull(spool, e.batch)
		}
		if err == nil {
			err = writeBatch(w.ColumnWriters(), e.batch, stores, values)
		}
		inGroup += len(e.batch)
		if err == nil && inGroup >= rowGroupBytes {
			inGroup, err = 0, w.Flush()
		}
		if err != nil {
			return err
		}
	}
}

// writeBatch writes the cells of whole rows. It uses values as working space.
func writeBatch(
	columns []*parquet.ColumnWriter, batch value.Cells, stores []storeFunc, values [][]parquet.Value,
) error {
	for len(batch) > 0 {
		for i, store := range stores {
			var v value.Value
			v, batch = batch.Next()
			if v.Kind == value.Null {
				values[i] = append(values[i], parquet.NullValue().Level(0, 0, i))
			} else {
				values[i] = append(values[i], store(v).Level(0, 1, i))
			}
		}
	}
	for i, column := range columns {
		if _, err := column.WriteRowValues(values[i]); err != nil {
			return err
		}
		values[i] = values[i][:0]
	}
	return nil
}

func (e *encoder) Close() error {
	_ = e.spool.Close() // Nothing more is read from it.
	err := os.Remove(e.spool.Name())
	if !errors.Is(err, os.ErrNotExist) {
		return err
	}
	return nil
}
