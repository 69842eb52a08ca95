package parquetfile

import (
	"bytes"
	"encoding/binary"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// writeWithValues copies the file, with an empty value for each key of its metadata that has none.
func (r *reader) writeWithValues(w io.Writer) error {
	file, err := r.source.Content.Open()
	if err != nil {
		return err
	}
	defer file.Close()
	// The library has checked that the footer's length fits the file.
	var length [4]byte
	end := r.source.Content.Size() - int64(len(length)+len(magic))
	_, err = file.ReadAt(length[:], end)
	footer := make([]byte, min(int64(binary.LittleEndian.Uint32(length[:])), end))
	if err == nil {
		_, err = io.CopyN(w, file, end-int64(len(footer)))
	}
	if err == nil {
		_, err = io.ReadFull(file, footer)
	}
	if err != nil {
		return err
	}
	walk := footerWalk{Reader: new(thrift.CompactProtocol).NewReaderFromBytes(bytes.Clone(footer))}
	if err := walk.value(thrift.STRUCT, nil); err != nil {
		return damaged(err)
	}
	for _, at := range slices.Backward(walk.valueless) {
		footer = slices.Insert(footer, at, 1<<4|byte(thrift.BINARY), 0) // The next field is a string of no length.
	}
	_, err = w.Write(endFile(footer))
	return err
}

// footerWalk goes through a footer's Thrift without decoding it.
type footerWalk struct {
	thrift.Reader
	// valueless holds the position of the end of each key that has no value.
	valueless []int
}

// The ids of the fields that lead to the key-value metadata of the file, and of a column chunk.
var fileKeys, chunkKeys = []int16{5}, []int16{4, 1, 3, 8}

// value passes over one value, to which the fields of path have led.
func (w *footerWalk) value(of thrift.Type, path []int16) (err error) {
	const maxDepth = 16
	switch {
	case len(path) > maxDepth:
		return errSchema
	case of == thrift.STRUCT:
		return w.fields(path)
	case of == thrift.LIST:
		list, err := w.ReadList()
		for i := int32(0); i < list.Size && err == nil; i++ {
			if list.Type == thrift.LIST {
				return errSchema
			}
			err = w.value(list.Type, path)
		}
		return err
	case of == thrift.BINARY:
		_, err = w.ReadBytes()
	case of == thrift.DOUBLE:
		_, err = w.ReadFloat64()
	case of == thrift.I8, of == thrift.TRUE, of == thrift.FALSE:
		_, err = w.ReadInt8()
	default:
		_, err = w.ReadInt64()
	}
	return err
}

func (w *footerWalk) fields(path []int16) error {
	for id := int16(0); ; {
		at := w.BytesRead()
		field, err := w.ReadField()
		if err != nil || field.Type == thrift.STOP {
			if id == 1 && (slices.Equal(path, fileKeys) || slices.Equal(path, chunkKeys)) {
				w.valueless = append(w.valueless, at)
			}
			return err
		}
		if field.Delta {
			field.ID += id
		}
		// A boolean field's type is its value.
		if id = field.ID; field.Type != thrift.TRUE && field.Type != thrift.FALSE {
			if err := w.value(field.Type, append(path, id)); err != nil {
				return err
			}
		}
	}
}
