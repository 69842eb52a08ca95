package parquetfile

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// recordLayout says how the stored values of a row are laid out in a raw record: first a bitmap of NULLs, then a
// slot of fixed size for each column, then the contents of the byte arrays, end to end.
type recordLayout struct {
	columns []rawColumn
	// fixed is the size of a record without its byte arrays.
	fixed int
}

type rawColumn struct {
	value.Type
	stored parquet.Kind
	// The column's slot is record[offset:offset+width]. It holds the value itself or, for a byte array, the offset
	// in the record at which the value ends.
	offset, width int
	// previousArray is the offset of the slot of the previous byte array column, or 0 if there is none.
	previousArray int
}

// RawScan returns nil for a selection that has no raw form: one with a nested field, with a column of the Null type,
// which has no physical type, or with a key column in which equal values may have different bytes.
func (r *reader) RawScan(wanted, key []int) *dataset.RawScan {
	layout := &recordLayout{fixed: (len(wanted) + 7) / 8}
	err := r.withFile(func(file *parquet.File) error {
		for _, position := range wanted {
			field := file.Root().Columns()[position]
			if field.Leaf() && !field.Repeated() && field.Type().Kind() >= 0 {
				valueType, err := typeOfLeaf(field)
				if err != nil {
					return err
				}
				layout.add(valueType, field.Type())
			}
		}
		return nil
	})
	manyEncodings := func(i int) bool { return !layout.columns[i].hasOneEncoding() }
	if err != nil || len(layout.columns) < len(wanted) || slices.ContainsFunc(key, manyEncodings) {
		return nil
	}
	return &dataset.RawScan{
		Format: fmt.Sprintf("%#v", layout.columns), StoredKeys: true, NewDecoder: layout.newDecoder,
		Scan: func(ctx context.Context, sink dataset.RawSink) error {
			b := &rawBatch{
				recordLayout: layout, key: key, sink: sink,
				positions: make([][maxBatchRows]int32, len(wanted)),
				keyCells:  make(value.Cells, 0, codec.KeyBufferSize),
			}
			return r.readGroups(ctx, wanted, b.readRows)
		},
	}
}

func (l *recordLayout) add(t value.Type, stored parquet.Type) {
	c := rawColumn{Type: t, stored: stored.Kind(), offset: l.fixed}
	switch c.stored {
	case parquet.FixedLenByteArray:
		c.width = stored.Length()
	case parquet.ByteArray:
		c.width = 4
		for _, earlier := range l.columns {
			if earlier.stored == parquet.ByteArray {
				c.previousArray = earlier.offset
			}
		}
	default:
		c.width = storedWidths[c.stored]
	}
	l.columns, l.fixed = append(l.columns, c), l.fixed+c.width
}

var storedWidths = [...]int{
	parquet.Boolean: 1, parquet.Int32: 4, parquet.Int64: 8, parquet.Int96: 12, parquet.Float: 4, parquet.Double: 8,
}

// hasOneEncoding reports whether equal values of the column always have the same stored bytes.
func (c *rawColumn) hasOneEncoding() bool {
	switch c.Kind {
	case value.Float, value.Float32, value.JSON:
		return false
	case value.Number:
		return c.stored != parquet.ByteArray
	default:
		return c.stored != parquet.Int96
	}
}

// at returns the stored bytes of a record's column, and false for NULL.
func (l *recordLayout) at(record []byte, i int) ([]byte, bool) {
	c := &l.columns[i]
	from, to := c.offset, c.offset+c.width
	if c.stored == parquet.ByteArray {
		from, to = l.arrayStart(record, c), int(binary.LittleEndian.Uint32(record[c.offset:]))
	}
	return record[from:to], record[i/8]&(1<<(i%8)) == 0
}

// arrayStart returns the offset in a record at which the content of a byte array column starts.
func (l *recordLayout) arrayStart(record []byte, c *rawColumn) int {
	if c.previousArray == 0 {
		return l.fixed
	}
	return int(binary.LittleEndian.Uint32(record[c.previousArray:]))
}

func (l *recordLayout) newDecoder() func([]byte) value.Cells {
	var (
		row        value.Cells
		stored     []byte
		number     = make([]byte, 16)
		formatters []formatter
	)
	// Each formatter reads a page of one value, which is refilled for each record. The error can be
	// ignored: a type that has no formatter fails the scan before any of its values is decoded.
	for _, c := range l.columns {
		formatValue := bytesFormatter(c.Type, func(int) []byte { return stored }, make([]byte, 0, 128))
		page, numeric := pageOf[c.stored]
		if numeric {
			formatValue, _ = newFormatter(c.Type, page(number[:c.width]))
		}
		formatters = append(formatters, formatValue)
	}
	return func(record []byte) value.Cells {
		row = row[:0]
		for i, formatValue := range formatters {
			var present bool
			stored, present = l.at(record, i)
			if present {
				copy(number, stored)
				row = row.Append(l.columns[i].Kind, formatValue(0))
			} else {
				row = row.Append(value.Null, nil)
			}
		}
		return row
	}
}

// pageOf wraps stored bytes as the values of a page, for the physical types that are not byte arrays.
var pageOf = map[parquet.Kind]func([]byte) encoding.Values{
	parquet.Boolean: encoding.BooleanValues,
	parquet.Float:   encoding.FloatValuesFromBytes,
	parquet.Double:  encoding.DoubleValuesFromBytes,
	parquet.Int32:   encoding.Int32ValuesFromBytes,
	parquet.Int64:   encoding.Int64ValuesFromBytes,
	parquet.Int96:   encoding.Int96ValuesFromBytes,
}
