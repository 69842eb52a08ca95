package extsort

import (
	"bytes"
	"math/bits"
	"slices"
)

// entry locates a record in a sorter's blocks, beside eight bytes of its key.
type entry struct {
	prefix        uint64
	block, offset uint32
}

// sortOverhead is the memory that sorting takes per record: an entry, and its place in the scratch space.
const sortOverhead = 32

// sortBlocks returns the stable key order of the records in blocks, of which there are about count.
func sortBlocks(blocks [][]byte, count int) []entry {
	entries := make([]entry, 0, count)
	for i, block := range blocks {
		for offset := 0; offset < len(block); {
			r := FirstRecord(block[offset:])
			entries = append(entries, entry{r.prefix(0), uint32(i), uint32(offset)})
			offset += len(r)
		}
	}
	radixSort{blocks, make([]entry, len(entries))}.sort(entries, 0)
	return entries
}

// radixSort is a stable sort from the most significant bits down. It reads a
// key again only where the eight bytes in the entries tie.
type radixSort struct {
	blocks  [][]byte
	scratch []entry
}

const (
	// Up to this many entries, comparing is faster than counting.
	maxInsertionSort = 24
	// Keys that tie for this many bytes are likely equal, and are compared whole.
	maxRadixDepth = 96
	radixBits     = 8
)

func (r radixSort) record(e entry) Record { return r.blocks[e.block][e.offset:] }

// sort orders entries whose keys agree before depth, and whose prefixes start there.
func (r radixSort) sort(entries []entry, depth int) {
	if len(entries) <= maxInsertionSort {
		for i := 1; i < len(entries); i++ {
			for j := i; j > 0 && r.compare(entries[j], entries[j-1]) < 0; j-- {
				entries[j], entries[j-1] = entries[j-1], entries[j]
			}
		}
		return
	}
	var varying uint64
	for _, e := range entries {
		varying |= e.prefix ^ entries[0].prefix
	}
	if varying == 0 {
		r.sortTies(entries, depth+8)
		return
	}
	shift := max(bits.Len64(varying)-radixBits, 0)
	var ends [1 << radixBits]int
	for _, e := range entries {
		ends[byte(e.prefix>>shift)]++
	}
	start := 0
	for digit, count := range &ends {
		ends[digit], start = start, start+count
	}
	for _, e := range entries {
		digit := byte(e.prefix >> shift)
		r.scratch[ends[digit]] = e
		ends[digit]++
	}
	copy(entries, r.scratch)
	start = 0
	for _, end := range &ends {
		if end-start > 1 {
			r.sort(entries[start:end], depth)
		}
		start = end
	}
}

// sortTies orders entries whose keys are known to agree in their first depth bytes, by the bytes after those.
func (r radixSort) sortTies(entries []entry, depth int) {
	switch {
	case len(r.record(entries[0]).Key()) <= depth: // No key is a prefix of another, so they are all equal.
	case depth > maxRadixDepth:
		slices.SortStableFunc(entries, r.compare)
	default:
		for i, e := range entries {
			entries[i].prefix = r.record(e).prefix(depth)
		}
		r.sort(entries, depth)
	}
}

func (r radixSort) compare(a, b entry) int {
	switch {
	case a.prefix < b.prefix:
		return -1
	case a.prefix > b.prefix:
		return 1
	}
	return bytes.Compare(r.record(a).Key(), r.record(b).Key())
}
