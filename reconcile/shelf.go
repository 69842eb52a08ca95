package reconcile

import (
	"encoding/binary"
	"math/bits"
)

// shelf holds records that come and go in any order. The room that one leaves
// serves the next of its size class, so that the shelf only grows with the number held at once.
type shelf struct {
	memory *memory
	held   int64
	// A place is a block's number, counted from 1, and then an offset in grains.
	blocks [][]byte
	// vacant has the first free place of each size class, which starts with the next, or 0.
	vacant [shelfClasses]uint32
}

const (
	grainBits  = 3
	offsetBits = maxBlockBits - grainBits
	// shelfHead is the bytes before a record. They hold its length and its side.
	shelfHead = 4
	// No shelf takes more than one part in shelfShare of the budget.
	shelfShare   = 4
	shelfClasses = 8 * maxBlockBits
)

// sizeClass rounds a size up to a whole number of grains, and by at most an eighth beyond that.
func sizeClass(size int) (class, room int) {
	shift := max(bits.Len(uint(size-1))-4, grainBits)
	steps := (size-1)>>shift + 1
	return 8*(shift-grainBits) + steps, steps << shift
}

func (s *shelf) at(place uint32) []byte {
	return s.blocks[place>>offsetBits-1][place&(1<<offsetBits-1)<<grainBits:]
}

// put copies a side's record, unless there is no room for it.
func (s *shelf) put(side int, record []byte) (place uint32, ok bool) {
	if shelfHead+len(record) > maxBlock {
		return 0, false
	}
	class, room := sizeClass(shelfHead + len(record))
	if place = s.vacant[class]; place != 0 {
		s.vacant[class] = binary.LittleEndian.Uint32(s.at(place))
	} else if place = s.extend(room); place == 0 {
		return 0, false
	}
	to := s.at(place)
	binary.LittleEndian.PutUint32(to, uint32(len(record)<<1|side))
	copy(to[shelfHead:], record)
	return place, true
}

// extend returns a new place, or 0.
func (s *shelf) extend(room int) uint32 {
	if last := len(s.blocks) - 1; last < 0 || cap(s.blocks[last])-len(s.blocks[last]) < room {
		block := newBlock(max(room, minBlock<<min(len(s.blocks), maxBlockBits-minBlockBits)))
		if len(s.blocks)+1 == 1<<(32-offsetBits) || !s.reserve(int64(cap(block))) {
			freeBlock(block)
			return 0
		}
		s.blocks = append(s.blocks, block)
	}
	block := &s.blocks[len(s.blocks)-1]
	offset := len(*block)
	*block = (*block)[:offset+room]
	return uint32(len(s.blocks)<<offsetBits | offset>>grainBits)
}

// take removes a record, which stays valid until the next put.
func (s *shelf) take(place uint32) (side int, record []byte) {
	from := s.at(place)
	head := int(binary.LittleEndian.Uint32(from))
	class, _ := sizeClass(shelfHead + head>>1)
	binary.LittleEndian.PutUint32(from, s.vacant[class])
	s.vacant[class] = place
	return head & 1, from[shelfHead : shelfHead+head>>1]
}

// reserve charges some bytes to the budget, unless the shelf would then pass its share.
func (s *shelf) reserve(size int64) bool {
	if s.held+size > s.memory.limit/shelfShare {
		return false
	}
	s.held += size
	s.memory.used.Add(size)
	return true
}

func (s *shelf) release() {
	for _, block := range s.blocks {
		freeBlock(block)
	}
	s.memory.used.Add(-s.held)
	*s = shelf{memory: s.memory}
}
