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

// ErrGiveUp says that the hash match cannot be done, or would not save time. The caller then sorts every record.
var ErrGiveUp = errors.New("the records must all be sorted")

// Partition is the hash table for a share of the keys. It matches the identical records of two sides as they arrive,
// in any order, and passes all others on as unmatched. It knows a key only by its hash, which does no more than
// choose the two records whose bytes are compared.
//
// Call Init, then Add from any number of goroutines, then Finish or Release.
type Partition struct {
	mu sync.Mutex
	// slots is a hash table with linear probing. taken counts the slots in use, and minSlots is its first size.
	slots           []slot
	taken, minSlots int
	// waiting holds the records that have no counterpart yet.
	waiting slab
	// spool is set once the partition has spilled. It takes every record that arrives from then until Finish.
	spool *extsort.Spool
	// prefetched keeps the result of the prefetcher, so that the compiler cannot drop its loads.
	prefetched byte
	_          cpu.CacheLinePad
}

// Init gives the zero value its memory budget, and the number of keys to expect.
func (p *Partition) Init(m *extsort.Memory, keys int64) {
	p.waiting.memory, p.minSlots = m, int(keys*7/4)
}

// Spilled reports whether the partition has moved to a temporary file.
func (p *Partition) Spilled() bool { return p.spool != nil }

// Fits reports whether a budget leaves one partition room for the given number of keys, with records of a usual
// size.
func Fits(m *extsort.Memory, keys int64) bool {
	const usualRecordBytes = 128
	return keys <= m.Limit()/slabShare/usualRecordBytes
}

// Output receives the records that leave a [Partition]. A record is valid only during the call.
type Output interface {
	// Matched takes a record that both sides have, once for the two.
	Matched(record []byte)
	// Unmatched takes a side's record that has no identical counterpart, or that there is no room to hold.
	Unmatched(side int, record []byte) error
	// Repeated cancels an earlier match, because its key has come a third time. No further record with that hash is
	// passed on, so the caller has to read all the records of the key again.
	Repeated(hash uint64) error
}

// slot is one key. Its hash is held as bytes, which keeps it to slotBytes.
type slot struct {
	hashBytes [8]byte
	// state is one of the constants below, or else the place in the slab of the record that is waiting.
	state uint32
}

const slotBytes = 12

const (
	slotFree      = iota // The slot holds no key.
	slotMatched          // The key's two records were identical.
	slotUnmatched        // The key's records go to the output as unmatched.
	slotRepeated         // The key came again after its match, and its records are dropped.
)

func (s *slot) hash() uint64 { return binary.LittleEndian.Uint64(s.hashBytes[:]) }

func (s *slot) waits() bool { return s.state > slotRepeated }

// Add matches a batch's records against those that are waiting, and empties the batch. It fails with [ErrGiveUp] if
// the hash table cannot grow within the budget.
func (p *Partition) Add(batch *Batch, out Output) error {
	matched, err := p.insert(batch, out)
	batch.flush(matched, out) // This is slow enough to be done without the lock.
	return err
}

// insert matches or spills a batch under the lock. It returns a bit for each record that completes a match.
func (p *Partition) insert(batch *Batch, out Output) (matched uint64, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.spool == nil && p.waiting.memory.Used() > p.waiting.memory.Limit()/8*7 {
		err = p.spill()
	}
	switch {
	case err != nil:
		return 0, err
	case p.spool != nil:
		return 0, p.spillBatch(batch)
	}
	return p.match(batch, out)
}

// match looks up each record of a batch in the hash table. It returns a bit for each that completes a match.
func (p *Partition) match(batch *Batch, out Output) (matched uint64, err error) {
	if !p.grow(batch.count) {
		return 0, ErrGiveUp
	}
	var probes [maxBatchRecords]int
	p.prefetch(batch, &probes)
	for i := 0; i < batch.count && err == nil; i++ {
		hash, side, record := batch.entries[i].hash, int(batch.entries[i].side), batch.record(i)
		at := &p.slots[p.find(hash, probes[i])]
		switch at.state {
		case slotFree:
			state, held := p.waiting.put(side, record)
			if !held {
				state, err = slotUnmatched, out.Unmatched(side, record)
			}
			p.claim(at, hash, state)
		case slotMatched:
			at.state, err = slotRepeated, out.Repeated(hash)
		case slotRepeated:
		case slotUnmatched:
			err = out.Unmatched(side, record)
		default:
			owner, earlier := p.waiting.take(at.state)
			if owner != side && bytes.Equal(earlier, record) {
				at.state = slotMatched
				matched |= 1 << i
				continue
			}
			at.state = slotUnmatched
			err = out.Unmatched(owner, earlier)
			if err == nil {
				err = out.Unmatched(side, record)
			}
		}
	}
	return matched, err
}

func (p *Partition) claim(free *slot, hash uint64, state uint32) {
	binary.LittleEndian.PutUint64(free.hashBytes[:], hash)
	free.state = state
	p.taken++
}

// prefetch has the processor load the slots of a batch, and then the records that wait in them. It leaves in probes
// the slot at which each record's search can resume.
func (p *Partition) prefetch(batch *Batch, probes *[maxBatchRecords]int) {
	var lines extsort.Prefetcher
	for i, entry := range batch.entries[:batch.count] {
		probes[i] = p.home(entry.hash)
		lines.Add(&p.slots[probes[i]].hashBytes[0])
		lines.Add(&p.slots[min(probes[i]+2, len(p.slots)-1)].hashBytes[7])
	}
	p.prefetched = lines.Load()
	for i, entry := range batch.entries[:batch.count] {
		probes[i] = p.find(entry.hash, probes[i])
		at := &p.slots[probes[i]]
		if at.waits() {
			lines.AddStart(p.waiting.at(at.state), slabHeader+len(batch.record(i)))
		}
	}
	p.prefetched = lines.Load()
}

// home returns the slot at which the search for a hash starts.
func (p *Partition) home(hash uint64) int {
	home, _ := bits.Mul64(hash, uint64(len(p.slots)))
	return int(home)
}

// find returns the slot of a hash, or the free one that it would take. It starts at its home, or where an earlier
// search ended.
func (p *Partition) find(hash uint64, from int) int {
	for i := from; ; i++ {
		if i == len(p.slots) {
			i = 0
		}
		at := &p.slots[i]
		if at.state == slotFree || at.hash() == hash {
			return i
		}
	}
}

func (p *Partition) slotOf(hash uint64) *slot { return &p.slots[p.find(hash, p.home(hash))] }

// grow makes room for the given number of further keys. It returns false if the budget does not allow that.
func (p *Partition) grow(keys int) bool {
	needed, old := p.taken+keys, p.slots
	if needed*5 <= len(old)*4 {
		return true
	}
	slots := max(2*needed, p.minSlots)
	if !p.waiting.reserve(int64(slots-len(old)) * slotBytes) {
		return false
	}
	p.slots = make([]slot, slots)
	clear(p.slots) // Fresh pages that are read before they are written fault twice.
	for _, at := range old {
		if at.state != slotFree {
			*p.slotOf(at.hash()) = at
		}
	}
	return true
}

// Finish comes after the last batch. It matches the spilled records, passes on as unmatched those that still have no
// counterpart, and releases the partition.
func (p *Partition) Finish(out Output) error {
	defer p.Release()
	if err := p.replay(out); err != nil {
		return err
	}
	for i := range p.slots {
		at := &p.slots[i]
		if at.waits() {
			if err := out.Unmatched(p.waiting.take(at.state)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Release drops the records, and frees the partition's memory and temporary file. It may be called more than once.
func (p *Partition) Release() {
	if p.spool != nil {
		p.spool.Close()
	}
	p.slots, p.taken, p.spool = nil, 0, nil
	p.waiting.release()
}
