package reconcile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"
	"sync"

	"golang.org/x/sys/cpu"
)

// errUnsifted says that the sieve cannot vouch for the records that it has dropped.
var errUnsifted = errors.New("the records must all be sorted")

// sieve pairs off the identical records of two sides as they arrive, in any
// order, and lets all others through. It knows a key only by its hash, which
// chooses the two records to hold against each other. It drops no pair whose key occurs again.
type sieve struct {
	mu sync.Mutex
	// slots is a hash table with open addressing, of which so many are taken.
	slots             []slot
	taken, leastSlots int
	// waiting holds the records that have no counterpart yet.
	waiting shelf
	touched byte
	_       cpu.CacheLinePad
}

// slot is one key. Its hash is held as bytes, which keeps it to 12 bytes.
type slot struct {
	mark [8]byte
	// state is one of those below, or else the place of the waiting record.
	state uint32
}

func (s *slot) hash() uint64 { return binary.LittleEndian.Uint64(s.mark[:]) }

const (
	slotFree = iota
	slotPaired
	slotPassed
	slotBytes = 12
)

// arrivals is a batch of packed records on their way into a sieve.
type arrivals struct {
	count  int
	hashes [mostArrivals]uint64
	// Record i is bytes[ends[i]:ends[i+1]].
	ends  [mostArrivals + 1]int
	bytes []byte
}

// A batch is full with so many records, or so many bytes.
const mostArrivals, arrivalBytes = 64, 16 << 10

// add copies a record, and reports whether the batch is now full.
func (a *arrivals) add(hash uint64, packed []byte) bool {
	a.bytes = append(a.bytes, packed...)
	a.hashes[a.count], a.ends[a.count+1] = hash, len(a.bytes)
	a.count++
	return a.count == mostArrivals || len(a.bytes) >= arrivalBytes
}

func (a *arrivals) record(i int) []byte { return a.bytes[a.ends[i]:a.ends[i+1]] }

func (a *arrivals) reset() {
	if a.count, a.bytes = 0, a.bytes[:0]; cap(a.bytes) > maxBlock {
		a.bytes = nil
	}
}

// sift takes in some records of a side, and returns a bit for each that completes a pair.
// It passes to let those that it will not pair, earlier ones of either side included.
func (s *sieve) sift(side int, batch *arrivals, let func(side int, packed []byte) error) (paired uint64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if needed := s.taken + batch.count; needed*5 > len(s.slots)*4 && !s.resize(max(2*needed, s.leastSlots)) {
		return 0, errUnsifted
	}
	var near [mostArrivals]int
	s.fetch(batch, &near)
	for i, hash := range batch.hashes[:batch.count] {
		at, packed := &s.slots[s.find(hash, near[i])], batch.record(i)
		switch at.state {
		case slotFree:
			binary.LittleEndian.PutUint64(at.mark[:], hash)
			at.state = slotPassed
			s.taken++
			if place, ok := s.waiting.put(side, packed); ok {
				at.state = place
				continue
			}
		case slotPaired:
			return 0, errUnsifted
		case slotPassed:
		default:
			owner, earlier := s.waiting.take(at.state)
			if owner != side && bytes.Equal(earlier, packed) {
				at.state, paired = slotPaired, paired|1<<i
				continue
			}
			at.state = slotPassed
			if err := let(owner, earlier); err != nil {
				return 0, err
			}
		}
		if err := let(side, packed); err != nil {
			return 0, err
		}
	}
	return paired, nil
}

// fetch has the processor load the slots of a batch, and then the records that wait
// in them, many at a time. It notes where each search has got to.
func (s *sieve) fetch(batch *arrivals, near *[mostArrivals]int) {
	var lines fetcher
	hashes := batch.hashes[:batch.count]
	for i, hash := range hashes {
		near[i] = s.home(hash)
		lines.add(&s.slots[near[i]].mark[0])
		lines.add(&s.slots[min(near[i]+3, len(s.slots)-1)].mark[7])
	}
	s.touched = lines.fetch()
	for i, hash := range hashes {
		near[i] = s.find(hash, near[i])
		if place := s.slots[near[i]].state; place > slotPassed {
			lines.addStart(s.waiting.at(place), shelfHead+len(batch.record(i)))
		}
	}
	s.touched = lines.fetch()
}

func (s *sieve) home(hash uint64) int {
	home, _ := bits.Mul64(hash, uint64(len(s.slots)))
	return int(home)
}

// find returns the slot of a hash, or the free one that it would take. It starts at its home, or where an earlier search ended.
func (s *sieve) find(hash uint64, from int) int {
	for i := from; ; i++ {
		if i == len(s.slots) {
			i = 0
		}
		if at := &s.slots[i]; at.state == slotFree || at.hash() == hash {
			return i
		}
	}
}

// resize reports whether there is memory for so many slots.
func (s *sieve) resize(slots int) bool {
	if !s.waiting.reserve(int64(slots-len(s.slots)) * slotBytes) {
		return false
	}
	old := s.slots
	s.slots = make([]slot, slots)
	clear(s.slots) // Fresh pages that are read before they are written fault twice.
	for _, at := range old {
		if at.state != slotFree {
			s.slots[s.find(at.hash(), s.home(at.hash()))] = at
		}
	}
	return true
}

// flush passes to let the records that still wait.
func (s *sieve) flush(let func(side int, packed []byte) error) error {
	for _, at := range s.slots {
		if at.state > slotPassed {
			if err := let(s.waiting.take(at.state)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *sieve) release() {
	s.slots = nil
	s.waiting.release()
}
