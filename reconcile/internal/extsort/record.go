package extsort

import (
	"encoding/binary"

	"github.com/reconcile/reconcile/reconcile/value"
)

// Record is a row under a key that bytes.Compare orders, as memory blocks and
// spill files hold it: the two lengths, the key, the cells. Keys are made by
// [value.Domain.AppendKey], so none is a prefix of another.
type Record []byte

// RecordHeader is the size of the two lengths.
const RecordHeader = 8

// AppendRecord appends to dst the [Record] for a key and its cells.
func AppendRecord(dst, key []byte, cells value.Cells) []byte {
	dst = binary.LittleEndian.AppendUint64(dst, uint64(len(key))|uint64(len(cells))<<32)
	return append(append(dst, key...), cells...)
}

// encodedSize returns the size of the record whose header starts b.
func encodedSize(b []byte) int {
	sizes := binary.LittleEndian.Uint64(b) &^ referenceFlag
	return RecordHeader + int(uint32(sizes)) + int(sizes>>32)
}

// FirstRecord returns the record that b starts with.
func FirstRecord(b []byte) Record {
	size := encodedSize(b)
	return b[:size:size]
}

func (r Record) keyEnd() int { return RecordHeader + int(binary.LittleEndian.Uint32(r)) }

// Key returns the record's sort key, which shares its bytes.
func (r Record) Key() []byte { return r[RecordHeader:r.keyEnd():r.keyEnd()] }

// Cells returns the record's row, which shares its bytes.
func (r Record) Cells() value.Cells { return value.Cells(r[r.keyEnd():]) }

// prefix returns the eight bytes of the key from depth on, as a number that orders as they do.
func (r Record) prefix(depth int) uint64 {
	end := min(r.keyEnd(), RecordHeader+depth+8)
	return binary.BigEndian.Uint64(r[end-8:]) << uint(8*(RecordHeader+depth+8-end))
}
