package files

import (
	"encoding/binary"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

// A batch has at most so many rows, and no more once it has so many bytes.
const packRows, packBytes = 128, 256 << 10

// parquetBatch packs a few rows at a time, column by column, which costs far less for each value than row by row.
type parquetBatch struct {
	*parquetForm
	key  []int
	sink reconcile.PackedSink
	// picks has, by column and then by row, the position of the value in its page or dictionary, or -1 for NULL.
	picks [][packRows]int32
	// Record i is records[ends[i]:ends[i+1]].
	records []byte
	ends    [packRows + 1]int
	picked  value.Cells
}

func (b *parquetBatch) readRows(s *parquetScan, rows int64) error {
	for rows > 0 {
		n := b.measure(s, int(min(rows, packRows)))
		if s.err != nil {
			s.row++
			return s.err
		}
		b.records = slices.Grow(b.records[:0], b.ends[n])[:b.ends[n]]
		clear(b.records)
		for i, leaf := range s.leaves {
			b.fill(i, leaf, b.picks[i][:n])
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

// measure sets picks and ends for up to n rows, all within the pages at hand. It returns their number.
func (b *parquetBatch) measure(s *parquetScan, n int) int {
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
		if leaf.peek(b.picks[i][:n]); b.columns[i].stored != parquet.ByteArray {
			continue
		}
		_, offsets := leaf.data.Data()
		for row, pick := range b.picks[i][:n] {
			if pick >= 0 {
				sizes[row] += int(offsets[pick+1] - offsets[pick])
			}
		}
	}
	for row, size := range sizes {
		if row > 0 && b.ends[row]+size > packBytes {
			return row
		}
		if b.ends[row+1] = b.ends[row] + b.fixed + size; b.fixed+size > maxRecord {
			s.fail(errRecordSize)
		}
	}
	return n
}

// fill puts one column's values into the records.
func (b *parquetBatch) fill(i int, leaf *leafCursor, picks []int32) {
	c, records, starts := &b.columns[i], b.records, b.ends[:len(picks)]
	data, offsets := leaf.data.Data()
	if leaf.nulls > 0 {
		for row, pick := range picks {
			if pick < 0 {
				records[starts[row]+i/8] |= 1 << (i % 8)
			}
		}
	}
	switch places := records[c.offset:]; {
	case c.stored == parquet.ByteArray:
		for row, pick := range picks {
			record := records[starts[row]:]
			end := b.arrayStart(record, c)
			if pick >= 0 {
				end += copy(record[end:], data[offsets[pick]:offsets[pick+1]])
			}
			binary.LittleEndian.PutUint32(record[c.offset:], uint32(end))
		}
	case c.stored == parquet.Boolean:
		for row, pick := range picks {
			if pick >= 0 {
				places[starts[row]] = data[pick>>3] >> (pick & 7) & 1
			}
		}
	case c.width == 8:
		for row, pick := range picks {
			if pick >= 0 {
				binary.LittleEndian.PutUint64(places[starts[row]:], binary.LittleEndian.Uint64(data[8*int(pick):]))
			}
		}
	case c.width == 4:
		for row, pick := range picks {
			if pick >= 0 {
				binary.LittleEndian.PutUint32(places[starts[row]:], binary.LittleEndian.Uint32(data[4*int(pick):]))
			}
		}
	default:
		for row, pick := range picks {
			if from := int(pick) * c.width; pick >= 0 {
				copy(places[starts[row]:], data[from:from+c.width:len(data)])
			}
		}
	}
}

func (b *parquetBatch) keyOf(record []byte) value.Cells {
	key := b.picked[:0]
	for _, i := range b.key {
		if stored, present := b.at(record, i); present {
			key = key.Append(value.Binary, stored)
		} else {
			key = key.Append(value.Null, nil)
		}
	}
	b.picked = key
	return key
}
