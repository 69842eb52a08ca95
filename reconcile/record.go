package reconcile

import (
	"encoding/binary"

	"github.com/reconcile/reconcile/reconcile/value"
)

// record is a row under a key that bytes.Compare orders. Keys are made by
// [value.Domain.AppendKey], so none is a prefix of another.
type record struct {
	key   []byte
	cells value.Cells
}

// recordHeader is the size of the two lengths that precede an encoded record.
const recordHeader = 8

func (r record) size() int { return recordHeader + len(r.key) + len(r.cells) }

// appendTo encodes the record as it is held in memory blocks and spill files.
func (r record) appendTo(dst []byte) []byte {
	dst = binary.LittleEndian.AppendUint64(dst, uint64(len(r.key))|uint64(len(r.cells))<<32)
	return append(append(dst, r.key...), r.cells...)
}

// encodedSize returns the size of the record whose header starts b.
func encodedSize(b []byte) int {
	return recordHeader + int(binary.LittleEndian.Uint32(b)) + int(binary.LittleEndian.Uint32(b[4:]))
}

func decodeRecord(b []byte) record {
	keyEnd, end := recordHeader+int(binary.LittleEndian.Uint32(b)), encodedSize(b)
	return record{key: b[recordHeader:keyEnd:keyEnd], cells: b[keyEnd:end:end]}
}

// keyPrefix returns the eight bytes of key from depth on, as a number that orders as they do.
func keyPrefix(key []byte, depth int) uint64 {
	if len(key) >= depth+8 {
		return binary.BigEndian.Uint64(key[depth:])
	}
	var prefix uint64
	for i := depth; i < len(key); i++ {
		prefix |= uint64(key[i]) << (56 - 8*(i-depth))
	}
	return prefix
}

// stream yields records in key order.
type stream interface {
	// next reports false at the end or on failure. A record stays valid during
	// the following call too, so that a reader can look one ahead.
	next() (record, bool)
	// failure must be checked once next has reported false.
	failure() error
}
