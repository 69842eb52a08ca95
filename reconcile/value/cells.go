package value

import (
	"encoding/binary"
	"iter"
)

// Cells is the values of one row, each as its kind, its length and its bytes.
// Rows have this form in memory and in spill files.
type Cells []byte

// A cell starts with a header: its kind, then its length. If the length is below LongCell, the header takes
// ShortHead bytes. Otherwise its second byte is LongCell, and four more bytes hold the length.
const (
	ShortHead = 2
	longHead  = 6
	LongCell  = 0x80
)

func (c Cells) appendHead(kind Kind, size int) Cells {
	if size < LongCell {
		return append(c, byte(kind), byte(size))
	}
	return binary.LittleEndian.AppendUint32(append(c, byte(kind), LongCell), uint32(size))
}

// Append adds a value at the end. A NULL is Append(Null, nil).
func (c Cells) Append(kind Kind, text []byte) Cells {
	return append(c.appendHead(kind, len(text)), text...)
}

// PutHead writes the header of the cell at offset, for a caller that has already put the cell's bytes after it. size
// must be below [LongCell]. A cell of size 0 becomes NULL.
func (c Cells) PutHead(offset int, kind Kind, size int) {
	if size == 0 {
		kind = Null
	}
	c[offset+1], c[offset] = byte(size), byte(kind)
}

// AppendString is Append for a string.
func (c Cells) AppendString(kind Kind, text string) Cells {
	return append(c.appendHead(kind, len(text)), text...)
}

// Next returns the first value and the cells after it. c must not be empty.
func (c Cells) Next() (Value, Cells) {
	start, end := ShortHead, ShortHead+int(c[1])
	if c[1] == LongCell {
		start, end = longHead, longHead+int(binary.LittleEndian.Uint32(c[2:]))
	}
	return Value{Kind(c[0]), c[start:end:end]}, c[end:]
}

// All yields each value with its position.
func (c Cells) All() iter.Seq2[int, Value] {
	return func(yield func(int, Value) bool) {
		var v Value
		for i := 0; len(c) > 0; i++ {
			v, c = c.Next()
			if !yield(i, v) {
				return
			}
		}
	}
}

// Values appends every value to dst.
func (c Cells) Values(dst []Value) []Value {
	for _, v := range c.All() {
		dst = append(dst, v)
	}
	return dst
}

// At returns the value at a position.
func (c Cells) At(position int) Value {
	var v Value
	for range position + 1 {
		v, c = c.Next()
	}
	return v
}

// Pick appends to dst the values at the given positions.
func (c Cells) Pick(dst Cells, positions []int) Cells {
	for _, p := range positions {
		v := c.At(p)
		dst = dst.Append(v.Kind, v.Bytes)
	}
	return dst
}

// Row returns the cells that hold the given values.
func Row(values ...Value) Cells {
	var c Cells
	for _, v := range values {
		c = c.Append(v.Kind, v.Bytes)
	}
	return c
}
