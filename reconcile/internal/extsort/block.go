package extsort

import (
	"math/bits"
	"sync"
)

// A sorter's blocks double from the smallest size to the largest, so that small
// tables take little and large ones few allocations.
const (
	MinBlockBits = 12
	MaxBlockBits = 18
	MinBlock     = 1 << MinBlockBits
	MaxBlock     = 1 << MaxBlockBits
)

var blockPools [MaxBlockBits + 1]sync.Pool

// NewBlock returns an empty block that holds at least size bytes, from a pool if it can. It charges no budget.
func NewBlock(size int) []byte {
	if size > MaxBlock {
		return make([]byte, 0, size)
	}
	class := max(bits.Len(uint(size-1)), MinBlockBits)
	if block, ok := blockPools[class].Get().(*[]byte); ok {
		return (*block)[:0]
	}
	return make([]byte, 0, 1<<class)
}

// FreeBlock returns a block from [NewBlock] to the pool. Nothing may refer to its bytes afterwards.
func FreeBlock(block []byte) {
	if cap(block) <= MaxBlock {
		blockPools[bits.Len(uint(cap(block)-1))].Put(&block)
	}
}

// blockStream reads blocks through an index, or front to back if there is none.
type blockStream struct {
	blocks [][]byte
	order  []entry
	// at is the position in order, or the offset in the first block.
	at int
	// prefetched keeps the result of [Prefetcher.Load], so that the compiler cannot drop the loads.
	prefetched byte
}

func (b *blockStream) next() Record {
	if b.order != nil {
		if b.at == len(b.order) {
			return nil
		}
		if b.at%prefetchRecords == 0 {
			b.prefetch()
		}
		e := b.order[b.at]
		b.at++
		return FirstRecord(b.blocks[e.block][e.offset:])
	}
	for ; len(b.blocks) > 0; b.blocks, b.at = b.blocks[1:], 0 {
		if b.at < len(b.blocks[0]) {
			r := FirstRecord(b.blocks[0][b.at:])
			b.at += len(r)
			return r
		}
	}
	return nil
}

const prefetchRecords = 64

// prefetch has the processor load the coming records.
func (b *blockStream) prefetch() {
	var lines Prefetcher
	for _, e := range b.order[b.at:min(b.at+prefetchRecords, len(b.order))] {
		lines.AddStart(b.blocks[e.block][e.offset:], 128)
	}
	b.prefetched = lines.Load()
}

func (*blockStream) failure() error { return nil }
