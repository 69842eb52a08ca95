package hashmatch

import "math/bits"

// Batch is a batch of packed records on their way into a sieve.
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

// A batch is full with so many records, or so many bytes.
const maxBatchRecords, maxBatchBytes = 64, 16 << 10

// Add copies a record, and reports whether the batch is now full.
func (a *Batch) Add(side int, hash uint64, packed []byte) bool {
	if a.bytes == nil {
		a.bytes = make([]byte, 0, maxBatchBytes/2)
	}
	a.bytes = append(a.bytes, packed...)
	a.entries[a.count] = batchEntry{hash, uint32(len(a.bytes)), uint32(side)}
	a.count++
	return a.count == maxBatchRecords || len(a.bytes) >= maxBatchBytes
}

// Len is the number of records in the batch.
func (a *Batch) Len() int { return a.count }

func (a *Batch) record(i int) []byte {
	if i == 0 {
		return a.bytes[:a.entries[0].end]
	}
	return a.bytes[a.entries[i-1].end:a.entries[i].end]
}

// flush passes on the records that have a bit in paired, and empties the batch.
func (a *Batch) flush(paired uint64, out Output) {
	for ; paired != 0; paired &= paired - 1 {
		out.Matched(a.record(bits.TrailingZeros64(paired)))
	}
	a.count, a.bytes = 0, a.bytes[:0]
	if cap(a.bytes) > 4*maxBatchBytes {
		a.bytes = nil
	}
}
