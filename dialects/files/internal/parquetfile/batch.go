package parquetfile

import (
	"encoding/binary"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// A batch ends at maxBatchRows rows, or before the row that would take it past maxBatchBytes.
const maxBatchRows, maxBatchBytes = 128, 256 << 10

// rawBatch makes raw records a batch at a time, column by column, which costs far less than row by row.
type rawBatch struct {
	*recordLayout
	key  []int
	sink dataset.RawSink
	// positions has, by column and then by row, each value's position in its page or dictionary, or -1 for NULL.
	positions [][maxBatchRows]int32
	// Record i is records[ends[i]:ends[i+1]].
	records  []byte
	ends     [maxBatchRows + 1]int
	keyCells value.Cells
}

func (b *rawBatch) readRows(s *fileScan, rows int64) error {
	for rows > 0 {
		n := b.measure(s, int(min(rows, maxBatchRows)))
		if s.err != nil {
			s.row++
			return s.err
		}
		b.records = slices.Grow(b.records[:0], b.ends[n])[:b.ends[n]]
		clear(b.records)
		for i, leaf := range s.leaves {
			b.fill(i, leaf, b.positions[i][:n])
			leaf.skip(n)
		}
		for i := range n {
			s.row++
			record := b.records[b.ends[i]:b.ends[i+1]]
			if err := b.sink(b.keyOf(record), record); err != nil {
				return err
			}
		}
		rows -= int64(n)
	}
	return nil
}

// measure sets positions and ends for the next batch, and returns its number of rows. That is at most n, and the
// batch stays within the current page of every column.
func (b *rawBatch) measure(s *fileScan, n int) int {
	for _, leaf := range s.leaves {
		if !leaf.more() {
			s.fail(errRowCount)
			return 0
		}
		n = min(n, leaf.entries-leaf.entry)
	}
	sizes := b.ends[1 : n+1]
	clear(sizes)
	for i, leaf := range s.leaves {
		leaf.peek(b.positions[i][:n])
		if b.columns[i].stored != parquet.ByteArray {
			continue
		}
		_, offsets := leaf.data.Data()
		for row, position := range b.positions[i][:n] {
			if position >= 0 {
				sizes[row] += int(offsets[position+1] - offsets[position])
			}
		}
	}
	for row, size := range sizes {
		if row > 0 && b.ends[row]+size > maxBatchBytes {
			return row
		}
		b.ends[row+1] = b.ends[row] + b.fixed + size
		if b.fixed+size > codec.MaxRecord {
			s.fail(codec.ErrRecordSize)
		}
	}
	return n
}

// fill puts one column's values into the records.
func (b *rawBatch) fill(i int, leaf *leafCursor, positions []int32) {
	c, records, starts := &b.columns[i], b.records, b.ends[:len(positions)]
	data, offsets := leaf.data.Data()
	if leaf.nulls > 0 {
		for row, position := range positions {
			if position < 0 {
				records[starts[row]+i/8] |= 1 << (i % 8)
			}
		}
	}
	if c.stored != parquet.ByteArray {
		c.fillFixed(records[c.offset:], starts, data, positions)
		return
	}
	for row, position := range positions {
		record := records[starts[row]:]
		end := b.arrayStart(record, c)
		if position >= 0 {
			end += copy(record[end:], data[offsets[position]:offsets[position+1]])
		}
		binary.LittleEndian.PutUint32(record[c.offset:], uint32(end))
	}
}

// fillFixed copies values of a fixed width from data, the one for each row to slots[starts[row]:].
// The common widths have loops of their own, which avoid a call to copy for each value.
func (c *rawColumn) fillFixed(slots []byte, starts []int, data []byte, positions []int32) {
	starts = starts[:len(positions)]
	switch {
	case c.stored == parquet.Boolean:
		for row, position := range positions {
			if position >= 0 {
				slots[starts[row]] = data[position>>3] >> (position & 7) & 1
			}
		}
	case c.width == 8:
		for row, position := range positions {
			if position >= 0 {
				*(*[8]byte)(slots[starts[row]:]) = [8]byte(data[8*int(position):])
			}
		}
	case c.width == 4:
		for row, position := range positions {
			if position >= 0 {
				*(*[4]byte)(slots[starts[row]:]) = [4]byte(data[4*int(position):])
			}
		}
	default:
		for row, position := range positions {
			from := int(position) * c.width
			if position >= 0 {
				copy(slots[starts[row]:], data[from:from+c.width:len(data)])
			}
		}
	}
}

func (b *rawBatch) keyOf(record []byte) value.Cells {
	key := b.keyCells[:0]
	for _, i := range b.key {
		stored, present := b.at(record, i)
		if present {
			key = key.Append(value.Binary, stored)
		} else {
			key = key.Append(value.Null, nil)
		}
	}
	b.keyCells = key
	return key
}
