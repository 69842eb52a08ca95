package hashmatch

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math/bits"
	"sync"

	"golang.org/x/sys/cpu"

	"github.com/reconcile/reconcile/reconcile/internal/extsort"
)

// ErrGiveUp says that sifting cannot be done, or does not pay.
var ErrGiveUp = errors.New("the records must all be sorted")

// Partition pairs off the identical records of two sides as they arrive, in any
// order, and lets all others through. It knows a key only by its hash, which
// does no more than choose the two records to hold against each other.
type Partition struct {
	mu sync.Mutex
	// slots is a hash table with open addressing, of which so many are taken.
	slots           []slot
	taken, minSlots int
	// waiting holds the records that have no counterpart yet.
	waiting slab
	// spool is set once the sieve has given up its memory. Until the replay, it takes all that arrives.
	spool   *extsort.Spool
	touched byte
	_       cpu.CacheLinePad
}

// Init readies the zero value for about so many keys.
func (s *Partition) Init(m *extsort.Memory, keys int64) {
	s.waiting.memory, s.minSlots = m, int(keys*7/4)
}

// Spilled reports whether the partition has moved to a temporary file.
func (s *Partition) Spilled() bool { return s.spool != nil }

// Fits reports whether a budget leaves one partition room for so many keys, with records of a usual size.
func Fits(m *extsort.Memory, keys int64) bool {
	const usualRecordBytes = 128
	return keys <= m.Limit()/slabShare/usualRecordBytes
}

// Output takes what a sieve does not hold.
type Output interface {
	// Matched takes the record that both sides have.
	Matched(packed []byte)
	// Unmatched takes a record that will not be paired.
	Unmatched(side int, packed []byte) error
	// Repeated withdraws a pair whose key has come again. No record of that key is passed on.
	Repeated(hash uint64) error
}

// slot is one key. Its hash is held as bytes, which keeps it to slotBytes.
type slot struct {
	hashBytes [8]byte
	// state is one of those below, or else the place of the waiting record.
	state uint32
}

const slotBytes = 12

const (
	slotFree = iota
	slotMatched
	slotUnmatched
	slotRepeated
)

func (s *slot) hash() uint64 { return binary.LittleEndian.Uint64(s.hashBytes[:]) }

func (s *slot) waits() bool { return s.state > slotRepeated }

// Add takes in a batch, and empties it.
func (s *Partition) Add(batch *Batch, out Output) error {
	paired, err := s.insert(batch, out)
	batch.flush(paired, out) // This is slow enough to be done without the lock.
	return err
}

// insert returns a bit for each record that completes a pair.
func (s *Partition) insert(batch *Batch, out Output) (paired uint64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.spool == nil && s.waiting.memory.Used() > s.waiting.memory.Limit()/8*7 {
		err = s.spill()
	}
	switch {
	case err != nil:
		return 0, err
	case s.spool != nil:
		return 0, s.spillBatch(batch)
	}
	return s.match(batch, out)
}

func (s *Partition) match(batch *Batch, out Output) (paired uint64, err error) {
	if !s.grow(batch.count) {
		return 0, ErrGiveUp
	}
	var near [maxBatchRecords]int
	s.prefetch(batch, &near)
	for i := 0; i < batch.count && err == nil; i++ {
		hash, side, packed := batch.entries[i].hash, int(batch.entries[i].side), batch.record(i)
		switch at := &s.slots[s.find(hash, near[i])]; at.state {
		case slotFree:
			state, held := s.waiting.put(side, packed)
			if !held {
				state, err = slotUnmatched, out.Unmatched(side, packed)
			}
			s.claim(at, hash, state)
		case slotMatched:
			at.state, err = slotRepeated, out.Repeated(hash)
		case slotRepeated:
		case slotUnmatched:
			err = out.Unmatched(side, packed)
		default:
			if owner, earlier := s.waiting.take(at.state); owner != side && bytes.Equal(earlier, packed) {
				at.state, paired = slotMatched, paired|1<<i
			} else if at.state, err = slotUnmatched, out.Unmatched(owner, earlier); err == nil {
				err = out.Unmatched(side, packed)
			}
		}
	}
	return paired, err
}

func (s *Partition) claim(free *slot, hash uint64, state uint32) {
	binary.LittleEndian.PutUint64(free.hashBytes[:], hash)
	free.state = state
	s.taken++
}

// prefetch has the processor load the slots of a batch, and then the records that wait
// in them. It notes where each search has got to.
func (s *Partition) prefetch(batch *Batch, near *[maxBatchRecords]int) {
	var lines extsort.Prefetcher
	for i, a := range batch.entries[:batch.count] {
		near[i] = s.home(a.hash)
		lines.Add(&s.slots[near[i]].hashBytes[0])
		lines.Add(&s.slots[min(near[i]+2, len(s.slots)-1)].hashBytes[7])
	}
	s.touched = lines.Load()
	for i, a := range batch.entries[:batch.count] {
		near[i] = s.find(a.hash, near[i])
		if at := &s.slots[near[i]]; at.waits() {
			lines.AddStart(s.waiting.at(at.state), slabHeader+len(batch.record(i)))
		}
	}
	s.touched = lines.Load()
}

func (s *Partition) home(hash uint64) int {
	home, _ := bits.Mul64(hash, uint64(len(s.slots)))
	return int(home)
}

// find returns the slot of a hash, or the free one that it would take. It starts at its home, or where an earlier
// search ended.
func (s *Partition) find(hash uint64, from int) int {
	for i := from; ; i++ {
		if i == len(s.slots) {
			i = 0
		}
		if at := &s.slots[i]; at.state == slotFree || at.hash() == hash {
			return i
		}
	}
}

func (s *Partition) slotOf(hash uint64) *slot { return &s.slots[s.find(hash, s.home(hash))] }

// grow reports whether there are, or can be, slots for so many more keys.
func (s *Partition) grow(keys int) bool {
	needed, old := s.taken+keys, s.slots
	if needed*5 <= len(old)*4 {
		return true
	}
	slots := max(2*needed, s.minSlots)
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

// Finish comes after the last batch. It lets through the records that are left, and releases the sieve.
func (s *Partition) Finish(out Output) error {
	defer s.Release()
	if err := s.replay(out); err != nil {
		return err
	}
	for i := range s.slots {
		if at := &s.slots[i]; at.waits() {
			if err := out.Unmatched(s.waiting.take(at.state)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s *Partition) Release() {
	if s.spool != nil {
		s.spool.Close()
	}
	s.slots, s.taken, s.spool = nil, 0, nil
	s.waiting.release()
}
