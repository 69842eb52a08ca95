package hashmatch

import "math/bits"

// Batch collects raw records for one [Partition], so that its lock is taken once for many. The zero value is empty.
type Batch struct {
	count int
	// bytes has the records end to end.
	bytes   []byte
	entries [maxBatchRecords]batchEntry
}

type batchEntry struct {
	hash uint64
	// end is where the record ends in bytes.
	end, side uint32
}

// A batch is full when it reaches either limit. It cannot hold more than 64 records, since a uint64 marks those that
// matched.
const maxBatchRecords, maxBatchBytes = 64, 16 << 10

// Add copies a record of side 0 or 1, with the hash of its key. It reports whether the batch is now full, and must
// go to [Partition.Add] before it takes another.
func (b *Batch) Add(side int, hash uint64, record []byte) bool {
	if b.bytes == nil {
		b.bytes = make([]byte, 0, maxBatchBytes/2)
	}
	b.bytes = append(b.bytes, record...)
	b.entries[b.count] = batchEntry{hash, uint32(len(b.bytes)), uint32(side)}
	b.count++
	return b.count == maxBatchRecords || len(b.bytes) >= maxBatchBytes
}

// Len is the number of records in the batch.
func (b *Batch) Len() int { return b.count }

func (b *Batch) record(i int) []byte {
	if i == 0 {
		return b.bytes[:b.entries[0].end]
	}
	return b.bytes[b.entries[i-1].end:b.entries[i].end]
}

// flush passes to out, as matches, the records whose bit is set in matched. It then empties the batch.
func (b *Batch) flush(matched uint64, out Output) {
	for ; matched != 0; matched &= matched - 1 {
		out.Matched(b.record(bits.TrailingZeros64(matched)))
	}
	b.count, b.bytes = 0, b.bytes[:0]
	if cap(b.bytes) > 4*maxBatchBytes {
		b.bytes = nil
	}
}
