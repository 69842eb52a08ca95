package hashmatch

import (
	"encoding/binary"
	"math/bits"

	"github.com/reconcile/reconcile/reconcile/internal/extsort"
)

// slab is an allocator for records that come and go in any order. The room that one leaves serves the next of its
// size class, so that the slab grows only with the number held at once.
//
// A record is addressed by its place: a block's number, counted from 1, in the high bits, and an offset in units of
// 8 bytes in the low offsetBits. No record has the place 0.
type slab struct {
	memory *extsort.Memory
	held   int64
	// blocks come from [extsort.NewBlock].
	blocks [][]byte
	// free has the head of each size class's free list, or 0. A free place holds the next one in its first bytes.
	free [sizeClasses]uint32
}

const (
	alignBits  = 3
	offsetBits = extsort.MaxBlockBits - alignBits
	// slabHeader is the bytes before a record. They hold its length and its side.
	slabHeader = 4
	// No partition takes more than one part in slabShare of the budget.
	slabShare   = 4
	sizeClasses = 8 * extsort.MaxBlockBits
)

// sizeClass returns the class of a size, and the room that records of that class take: the size rounded up to a
// multiple of 8 bytes, and by at most an eighth beyond that.
func sizeClass(size int) (class, room int) {
	shift := max(bits.Len(uint(size-1))-4, alignBits)
	steps := (size-1)>>shift + 1
	return 8*(shift-alignBits) + steps, steps << shift
}

func (s *slab) at(place uint32) []byte {
	return s.blocks[place>>offsetBits-1][place&(1<<offsetBits-1)<<alignBits:]
}

// put copies a side's record, unless there is no room for it.
func (s *slab) put(side int, record []byte) (place uint32, ok bool) {
	if slabHeader+len(record) > extsort.MaxBlock {
		return 0, false
	}
	class, room := sizeClass(slabHeader + len(record))
	place = s.free[class]
	if place != 0 {
		s.free[class] = binary.LittleEndian.Uint32(s.at(place))
	} else {
		place = s.extend(room)
		if place == 0 {
			return 0, false
		}
	}
	to := s.at(place)
	binary.LittleEndian.PutUint32(to, uint32(len(record)<<1|side))
	copy(to[slabHeader:], record)
	return place, true
}

// extend returns a place that has never been used, or 0 if the slab may not grow.
func (s *slab) extend(room int) uint32 {
	last := len(s.blocks) - 1
	if last < 0 || cap(s.blocks[last])-len(s.blocks[last]) < room {
		doublings := min(len(s.blocks), extsort.MaxBlockBits-extsort.MinBlockBits)
		block := extsort.NewBlock(max(room, extsort.MinBlock<<doublings))
		if len(s.blocks)+1 == 1<<(32-offsetBits) || !s.reserve(int64(cap(block))) {
			extsort.FreeBlock(block)
			return 0
		}
		s.blocks = append(s.blocks, block)
	}
	block := &s.blocks[len(s.blocks)-1]
	offset := len(*block)
	*block = (*block)[:offset+room]
	return uint32(len(s.blocks)<<offsetBits | offset>>alignBits)
}

// take removes a record, which stays valid until the next put.
func (s *slab) take(place uint32) (side int, record []byte) {
	from := s.at(place)
	head := int(binary.LittleEndian.Uint32(from))
	class, _ := sizeClass(slabHeader + head>>1)
	binary.LittleEndian.PutUint32(from, s.free[class])
	s.free[class] = place
	return head & 1, from[slabHeader : slabHeader+head>>1]
}

// reserve charges some bytes to the budget, unless the partition would then pass its share.
func (s *slab) reserve(size int64) bool {
	if s.held+size > s.memory.Limit()/slabShare {
		return false
	}
	s.held += size
	s.memory.Charge(size)
	return true
}

func (s *slab) release() {
	for _, block := range s.blocks {
		extsort.FreeBlock(block)
	}
	s.memory.Charge(-s.held)
	*s = slab{memory: s.memory}
}
