package reconcile

import (
	"math/bits"
	"sync"
	"sync/atomic"
)

// memory is the budget that all the sorters of a run share, and the folder they spill to.
type memory struct {
	limit   int64
	used    atomic.Int64
	tempDir string
}

func (m *memory) exhausted() bool { return m.used.Load() >= m.limit }

// floor is what a sorter may hold however full the budget is. Without it, one
// that starts late would spill a row at a time.
func (m *memory) floor() int64 { return max(m.limit/32, minBlock) }

// A sorter's blocks double from the smallest size to the largest, so that small
// tables take little and large ones few allocations.
const (
	minBlockBits = 12
	maxBlockBits = 18
	minBlock     = 1 << minBlockBits
	maxBlock     = 1 << maxBlockBits
)

var blockPools [maxBlockBits + 1]sync.Pool

// newBlock returns an empty block that holds at least size bytes.
func newBlock(size int) []byte {
	if size > maxBlock {
		return make([]byte, 0, size)
	}
	class := max(bits.Len(uint(size-1)), minBlockBits)
	if block, ok := blockPools[class].Get().(*[]byte); ok {
		return (*block)[:0]
	}
	return make([]byte, 0, 1<<class)
}

func freeBlock(block []byte) {
	if cap(block) <= maxBlock {
		blockPools[bits.Len(uint(cap(block)-1))].Put(&block)
	}
}
