package reconcile

import "math/bits"

// arrivals is a batch of packed records on their way into a sieve.
type arrivals struct {
	count  int
	hashes [mostArrivals]uint64
	sides  [mostArrivals]byte
	// Record i is bytes[ends[i]:ends[i+1]].
	ends  [mostArrivals + 1]int
	bytes []byte
}

// A batch is full with so many records, or so many bytes.
const mostArrivals, arrivalBytes = 64, 16 << 10

// add copies a record, and reports whether the batch is now full.
func (a *arrivals) add(side int, hash uint64, packed []byte) bool {
	if a.bytes == nil {
		a.bytes = make([]byte, 0, arrivalBytes/2)
	}
	a.bytes = append(a.bytes, packed...)
	a.hashes[a.count], a.sides[a.count], a.ends[a.count+1] = hash, byte(side), len(a.bytes)
	a.count++
	return a.count == mostArrivals || len(a.bytes) >= arrivalBytes
}

func (a *arrivals) record(i int) []byte { return a.bytes[a.ends[i]:a.ends[i+1]] }

// conclude passes on the records that have a bit in paired, and empties the batch.
func (a *arrivals) conclude(paired uint64, out outlet) {
	for ; paired != 0; paired &= paired - 1 {
		out.pair(a.record(bits.TrailingZeros64(paired)))
	}
	if a.count, a.bytes = 0, a.bytes[:0]; cap(a.bytes) > 4*arrivalBytes {
		a.bytes = nil
	}
}
