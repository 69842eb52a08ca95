package files

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

// parquetForm lays the stored values of a row out as a packed record: a bit for
// each NULL, then a place for each column, then the byte arrays end to end.
type parquetForm struct {
	columns []packedColumn
	// fixed is the size of a record without its byte arrays.
	fixed int
}

type packedColumn struct {
	value.Type
	stored parquet.Kind
	// The column's place holds its value, or for a byte array the offset at which that ends.
	offset, width int
	// after is the place of the byte array before this one, or 0.
	after int
}

// pack declines nested fields, those of the Null type, which has no stored kind,
// and keys that can store one value in several ways.
func (r parquetReader) pack(wanted, key []int) *reconcile.Packing {
	form := &parquetForm{fixed: (len(wanted) + 7) / 8}
	err := r.withFile(func(file *parquet.File) error {
		for _, position := range wanted {
			if field := file.Root().Columns()[position]; field.Leaf() && !field.Repeated() && field.Type().Kind() >= 0 {
				valueType, err := typeOfLeaf(file, field)
				if err != nil {
					return err
				}
				form.add(valueType, field.Type())
			}
		}
		return nil
	})
	if err != nil || len(form.columns) < len(wanted) || slices.ContainsFunc(key, func(i int) bool { return !form.columns[i].storedOneWay() }) {
		return nil
	}
	return &reconcile.Packing{
		Form: fmt.Sprintf("%#v", form.columns), StoredKeys: true, NewUnpacker: form.newUnpacker,
		Scan: func(ctx context.Context, sink reconcile.PackedSink) error {
			b := &parquetBatch{parquetForm: form, key: key, sink: sink, picks: make([][packRows]int32, len(wanted)), picked: make(value.Cells, 0, keyBuffer)}
			return r.readGroups(ctx, wanted, b.readRows)
		},
	}
}

func (f *parquetForm) add(t value.Type, stored parquet.Type) {
	c := packedColumn{Type: t, stored: stored.Kind(), offset: f.fixed}
	switch c.stored {
	case parquet.FixedLenByteArray:
		c.width = stored.Length()
	case parquet.ByteArray:
		c.width = 4
		for _, earlier := range f.columns {
			if earlier.stored == parquet.ByteArray {
				c.after = earlier.offset
			}
		}
	default:
		c.width = storedWidths[c.stored]
	}
	f.columns, f.fixed = append(f.columns, c), f.fixed+c.width
}

var storedWidths = [...]int{parquet.Boolean: 1, parquet.Int32: 4, parquet.Int64: 8, parquet.Int96: 12, parquet.Float: 4, parquet.Double: 8}

func (c *packedColumn) storedOneWay() bool {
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
func (f *parquetForm) at(record []byte, i int) ([]byte, bool) {
	c := &f.columns[i]
	from, to := c.offset, c.offset+c.width
	if c.stored == parquet.ByteArray {
		from, to = f.arrayStart(record, c), int(binary.LittleEndian.Uint32(record[c.offset:]))
	}
	return record[from:to], record[i/8]&(1<<(i%8)) == 0
}

func (f *parquetForm) arrayStart(record []byte, c *packedColumn) int {
	if c.after == 0 {
		return f.fixed
	}
	return int(binary.LittleEndian.Uint32(record[c.after:]))
}

func (f *parquetForm) newUnpacker() func([]byte) value.Cells {
	var (
		row      value.Cells
		stored   []byte
		number   = make([]byte, 16)
		spellers []speller
	)
	// Each spells a page of one value. A type that cannot be spelt has failed the scan.
	for _, c := range f.columns {
		spell := bytesSpeller(c.Type, func(int) []byte { return stored }, make([]byte, 0, 128))
		if page, numeric := pageOf[c.stored]; numeric {
			spell, _ = newSpeller(c.Type, page(number[:c.width]))
		}
		spellers = append(spellers, spell)
	}
	return func(record []byte) value.Cells {
		row = row[:0]
		for i, spell := range spellers {
			var present bool
			if stored, present = f.at(record, i); present {
				copy(number, stored)
				row = row.Append(f.columns[i].Kind, spell(0))
			} else {
				row = row.Append(value.Null, nil)
			}
		}
		return row
	}
}

var pageOf = map[parquet.Kind]func([]byte) encoding.Values{
	parquet.Boolean: encoding.BooleanValues, parquet.Float: encoding.FloatValuesFromBytes, parquet.Double: encoding.DoubleValuesFromBytes,
	parquet.Int32: encoding.Int32ValuesFromBytes, parquet.Int64: encoding.Int64ValuesFromBytes, parquet.Int96: encoding.Int96ValuesFromBytes,
}
