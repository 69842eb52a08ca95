package reconcile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"
	"sync"

	"golang.org/x/sys/cpu"
)

// errUnsifted says that sifting cannot be done, or does not pay.
var errUnsifted = errors.New("the records must all be sorted")

// sieve pairs off the identical records of two sides as they arrive, in any
// order, and lets all others through. It knows a key only by its hash, which
// does no more than choose the two records to hold against each other.
type sieve struct {
	mu sync.Mutex
	// slots is a hash table with open addressing, of which so many are taken.
	slots             []slot
	taken, leastSlots int
	// waiting holds the records that have no counterpart yet.
	waiting shelf
	// spool is set once the sieve has given up its memory. Until the replay, it takes all that arrives.
	spool   *spillFile
	encoded []byte
	touched byte
	_       cpu.CacheLinePad
}

// outlet takes what a sieve does not hold.
type outlet interface {
	// pair takes the record that both sides have.
	pair(packed []byte)
	// let takes a record that will not be paired.
	let(side int, packed []byte) error
	// repeat withdraws a pair whose key has come again. No record of that key is passed on.
	repeat(hash uint64) error
}

// slot is one key. Its hash is held as bytes, which keeps it to slotBytes.
type slot struct {
	mark [8]byte
	// state is one of those below, or else the place of the waiting record.
	state uint32
}

const slotBytes = 12

const (
	slotFree = iota
	slotPaired
	slotPassed
	slotRepeated
)

func (s *slot) hash() uint64 { return binary.LittleEndian.Uint64(s.mark[:]) }

func (s *slot) waits() bool { return s.state > slotRepeated }

// sift takes in a batch, and empties it.
func (s *sieve) sift(batch *arrivals, out outlet) error {
	paired, err := s.admit(batch, out)
	batch.conclude(paired, out) // This is slow enough to be done without the lock.
	return err
}

// admit returns a bit for each record that completes a pair.
func (s *sieve) admit(batch *arrivals, out outlet) (paired uint64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.spool == nil && s.waiting.memory.used.Load() > s.waiting.memory.limit/8*7 {
		err = s.evict()
	}
	switch {
	case err != nil:
		return 0, err
	case s.spool != nil:
		return 0, s.postpone(batch)
	}
	return s.match(batch, out)
}

func (s *sieve) match(batch *arrivals, out outlet) (paired uint64, err error) {
	if !s.makeRoom(batch.count) {
		return 0, errUnsifted
	}
	var near [mostArrivals]int
	s.fetch(batch, &near)
	for i := 0; i < batch.count && err == nil; i++ {
		hash, side, packed := batch.each[i].hash, int(batch.each[i].side), batch.record(i)
		switch at := &s.slots[s.find(hash, near[i])]; at.state {
		case slotFree:
			state, held := s.waiting.put(side, packed)
			if !held {
				state, err = slotPassed, out.let(side, packed)
			}
			s.claim(at, hash, state)
		case slotPaired:
			at.state, err = slotRepeated, out.repeat(hash)
		case slotRepeated:
		case slotPassed:
			err = out.let(side, packed)
		default:
			if owner, earlier := s.waiting.take(at.state); owner != side && bytes.Equal(earlier, packed) {
				at.state, paired = slotPaired, paired|1<<i
			} else if at.state, err = slotPassed, out.let(owner, earlier); err == nil {
				err = out.let(side, packed)
			}
		}
	}
	return paired, err
}

func (s *sieve) claim(free *slot, hash uint64, state uint32) {
	binary.LittleEndian.PutUint64(free.mark[:], hash)
	free.state = state
	s.taken++
}

// fetch has the processor load the slots of a batch, and then the records that wait
// in them. It notes where each search has got to.
func (s *sieve) fetch(batch *arrivals, near *[mostArrivals]int) {
	var lines fetcher
	for i, a := range batch.each[:batch.count] {
		near[i] = s.home(a.hash)
		lines.add(&s.slots[near[i]].mark[0])
		lines.add(&s.slots[min(near[i]+2, len(s.slots)-1)].mark[7])
	}
	s.touched = lines.fetch()
	for i, a := range batch.each[:batch.count] {
		near[i] = s.find(a.hash, near[i])
		if at := &s.slots[near[i]]; at.waits() {
			lines.addStart(s.waiting.at(at.state), shelfHead+len(batch.record(i)))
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

func (s *sieve) slotOf(hash uint64) *slot { return &s.slots[s.find(hash, s.home(hash))] }

// makeRoom reports whether there are, or can be, slots for so many more keys.
func (s *sieve) makeRoom(keys int) bool {
	needed, old := s.taken+keys, s.slots
	if needed*5 <= len(old)*4 {
		return true
	}
	slots := max(2*needed, s.leastSlots)
	if !s.waiting.reserve(int64(slots-len(old)) * slotBytes) {
		return false
	}
	s.slots = make([]slot, slots)
	clear(s.slots) // Fresh pages that are read before they are written fault twice.
	for _, at := range old {
		if at.state != slotFree {
			*s.slotOf(at.hash()) = at
		}
	}
	return true
}

// finish comes after the last batch. It lets through the records that are left, and releases the sieve.
func (s *sieve) finish(out outlet) error {
	defer s.release()
	if err := s.replay(out); err != nil {
		return err
	}
	for i := range s.slots {
		if at := &s.slots[i]; at.waits() {
			if err := out.let(s.waiting.take(at.state)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *sieve) release() {
	if s.spool != nil {
		s.spool.close()
	}
	s.slots, s.taken, s.spool, s.encoded = nil, 0, nil, nil
	s.waiting.release()
}
