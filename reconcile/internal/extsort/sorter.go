package extsort

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Sorter orders records by key, and those with one key in the order they were
// added. Past the memory budget it spills sorted runs to a temporary file.
// Add every record, call [Sorter.Finish], then read any number of streams.
type Sorter struct {
	memory *Memory
	// count is the number of records added.
	count int64

	blocks [][]byte
	// inBlocks counts the records in blocks, of which charged have their index entry paid for.
	inBlocks, charged int
	// held is the number of bytes charged to the budget.
	held int64
	// unsorted is set once a key has arrived out of order. Until then, lastKey is the latest key.
	lastKey  []byte
	unsorted bool
	// order indexes blocks once sorted. It stays nil for records that came in order.
	order []entry
	// spill has the sorted runs, and large the rows that references stand for.
	spill, large *spillFile
	// Sorters are filled in parallel, and must not share a cache line.
	_ cpu.CacheLinePad
}

// NewSorter returns an empty sorter that draws on the budget.
func (m *Memory) NewSorter() *Sorter { return &Sorter{memory: m} }

// Len is the number of records added.
func (s *Sorter) Len() int64 { return s.count }

// Size is about the number of bytes that the records take, in memory and on disk.
func (s *Sorter) Size() int64 {
	size := s.held
	for _, file := range []*spillFile{s.spill, s.large} {
		if file != nil {
			size += file.size
		}
	}
	return size
}

var errRowSize = errors.New("a row is larger than 2 GiB")

// Add copies a row under a key.
func (s *Sorter) Add(key []byte, cells value.Cells) error {
	last, size := len(s.blocks)-1, RecordHeader+len(key)+len(cells)
	if last < 0 || cap(s.blocks[last])-len(s.blocks[last]) < size {
		if s.isLarge(len(cells)) {
			return s.addLarge(key, len(cells), cells)
		}
		if err := s.grow(size); err != nil {
			return err
		}
		last = len(s.blocks) - 1
	}
	block := AppendRecord(s.blocks[last], key, cells)
	s.blocks[last] = block
	if !s.unsorted {
		s.unsorted = bytes.Compare(key, s.lastKey) < 0
		s.lastKey = block[len(block)-size+RecordHeader:][:len(key)]
	}
	s.inBlocks++
	s.count++
	return nil
}

// AddRecord copies a record, as [Sorter.Add] does its key and cells.
func (s *Sorter) AddRecord(r Record) error { return s.Add(r.Key(), r.Cells()) }

// grow adds a block with room for size bytes, after spilling if the budget is spent.
func (s *Sorter) grow(size int) error {
	if size > math.MaxInt32 {
		return errRowSize
	}
	if s.unsorted {
		s.charge(int64(s.inBlocks-s.charged) * sortOverhead)
		s.charged = s.inBlocks
	}
	if s.memory.exhausted() && s.held >= s.memory.minShare() {
		if err := s.flush(); err != nil {
			return err
		}
	}
	block := NewBlock(max(size, int(min(s.held, s.memory.minShare(), MaxBlock))))
	s.blocks = append(s.blocks, block)
	s.charge(int64(cap(block)))
	return nil
}

func (s *Sorter) charge(size int64) {
	s.held += size
	s.memory.used.Add(size)
}

// flush moves the records in memory to the spill file.
func (s *Sorter) flush() (err error) {
	if s.inBlocks == 0 {
		return nil
	}
	if s.spill == nil {
		s.spill, err = newSpillFile(s.memory)
		if err != nil {
			return err
		}
	}
	defer s.freeBlocks()
	if !s.unsorted {
		return s.spill.writeBlocks(&s.spill.addRuns(sizeOf(s.blocks))[0], s.blocks)
	}
	// Sorting holds up the reading, so a large flush is shared by two processors.
	const minBlocks = 64
	halves := slices.Collect(slices.Chunk(s.blocks, max((len(s.blocks)+1)/2, minBlocks)))
	var sizes []int64
	for _, blocks := range halves {
		sizes = append(sizes, sizeOf(blocks))
	}
	runs := s.spill.addRuns(sizes...)
	return work.Parallel(context.Background(), len(halves), func(_ context.Context, i int) error {
		order := sortBlocks(halves[i], s.inBlocks/len(halves)*17/16)
		return s.spill.writeRun(&runs[i], &blockStream{blocks: halves[i], order: order})
	})
}

func sizeOf(blocks [][]byte) (size int64) {
	for _, block := range blocks {
		size += int64(len(block))
	}
	return size
}

func (s *Sorter) freeBlocks() {
	for _, block := range s.blocks {
		FreeBlock(block)
	}
	clear(s.blocks)
	s.charge(-s.held)
	*s = Sorter{memory: s.memory, count: s.count, spill: s.spill, large: s.large, blocks: s.blocks[:0]}
}

// Finish sorts the records. Call it after the last Add, and before reading.
func (s *Sorter) Finish() error {
	// With much on disk, a little more costs little, and leaves the budget to the next step.
	if s.spill != nil && (s.spill.size > 2*s.memory.limit || len(s.spill.runs) > mergeWidth) {
		return s.Spill()
	}
	if s.unsorted && s.order == nil {
		s.order = sortBlocks(s.blocks, s.inBlocks)
	}
	return nil
}

// Spill is [Sorter.Finish] for records that will not be read soon: it moves them all to disk, and gives their memory
// back to the budget.
func (s *Sorter) Spill() (err error) {
	err = s.flush()
	for err == nil && s.spill != nil && len(s.spill.runs) > mergeWidth {
		s.spill, err = s.spill.mergeRuns()
	}
	return err
}

// Stream returns the records of a finished sorter in order. Each call starts from the first record.
func (s *Sorter) Stream() Stream { return s.streamNear(nil) }

// streamNear starts at a key or some way before it, and for nil at the first record.
func (s *Sorter) streamNear(from []byte) Stream {
	if s.large != nil {
		return &largeStream{references: s.storedNear(from), files: map[uint64]*spillFile{s.large.number: s.large}}
	}
	return s.storedNear(from)
}

// storedNear is streamNear with the references left as they are.
func (s *Sorter) storedNear(from []byte) Stream {
	inMemory := &blockStream{blocks: s.blocks, order: s.order}
	if from != nil {
		at := int(seek(s.bookmarks(), from))
		if s.order != nil {
			inMemory.at = at
		} else {
			inMemory.blocks = s.blocks[at:]
		}
	}
	if s.spill == nil {
		return inMemory
	}
	return MergeStreams(append(s.spill.streams(s.spill.runs, from), inMemory))
}

// Each calls visit for every record, in order.
func (s *Sorter) Each(visit func(Record) error) error { return Each(s.Stream(), visit) }

// Each calls visit for every record of a stream. It stops at the first error, from visit or from the stream.
func Each(records Stream, visit func(Record) error) error {
	for r := records.next(); r != nil; r = records.next() {
		if err := visit(r); err != nil {
			return err
		}
	}
	return records.failure()
}

// Reset drops every record and frees what they took. The sorter can be used again.
func (s *Sorter) Reset() {
	for _, file := range []*spillFile{s.spill, s.large} {
		if file != nil {
			file.close()
		}
	}
	s.spill, s.large, s.count = nil, nil, 0
	s.freeBlocks()
}
