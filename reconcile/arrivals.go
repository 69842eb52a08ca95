package reconcile

import "math/bits"

// arrivals is a batch of packed records on their way into a sieve.
type arrivals struct {
	count int
	// bytes has the records end to end.
	bytes []byte
	each  [mostArrivals]arrival
}

type arrival struct {
	hash uint64
	// end is where the record ends in bytes.
	end, side uint32
}

// A batch is full with so many records, or so many bytes.
const mostArrivals, arrivalBytes = 64, 16 << 10

// add copies a record, and reports whether the batch is now full.
func (a *arrivals) add(side int, hash uint64, packed []byte) bool {
	if a.bytes == nil {
		a.bytes = make([]byte, 0, arrivalBytes/2)
	}
	a.bytes = append(a.bytes, packed...)
	a.each[a.count] = arrival{hash, uint32(len(a.bytes)), uint32(side)}
	a.count++
	return a.count == mostArrivals || len(a.bytes) >= arrivalBytes
}

func (a *arrivals) record(i int) []byte {
	if i == 0 {
		return a.bytes[:a.each[0].end]
	}
	return a.bytes[a.each[i-1].end:a.each[i].end]
}

// conclude passes on the records that have a bit in paired, and empties the batch.
func (a *arrivals) conclude(paired uint64, out outlet) {
	for ; paired != 0; paired &= paired - 1 {
		out.pair(a.record(bits.TrailingZeros64(paired)))
	}
	if a.count, a.bytes = 0, a.bytes[:0]; cap(a.bytes) > 4*arrivalBytes {
		a.bytes = nil
	}
}
