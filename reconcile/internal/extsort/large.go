package extsort

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"sync/atomic"
)

// A large row goes straight to a file of its own, and a reference to it is sorted in its place. So a merge holds no
// such row for each of its runs, and a join none for looking ahead.
//
// A reference is a [Record] with referenceFlag in its header, whose cells are the row's offset and size, and the
// number of that file.
const referenceFlag = 1 << 63

// largeFiles counts the files that have been made for large rows.
var largeFiles atomic.Uint64

func (r Record) isReference() bool { return binary.LittleEndian.Uint64(r)&referenceFlag != 0 }

// AddParts is [Sorter.Add] for cells that are given in pieces, which spares the caller a copy of a large row.
func (s *Sorter) AddParts(key []byte, parts ...[]byte) error {
	size := 0
	for _, part := range parts {
		size += len(part)
	}
	if !s.isLarge(size) {
		return s.Add(key, slices.Concat(parts...))
	}
	return s.addLarge(key, size, parts...)
}

// isLarge reports whether a row of some size is to be kept out of the blocks.
func (s *Sorter) isLarge(size int) bool {
	return size > MaxBlock &&
		(s.large != nil || s.spill != nil || s.memory.exhausted() || int64(size) > s.memory.limit/8)
}

func (s *Sorter) addLarge(key []byte, size int, parts ...[]byte) (err error) {
	if size > math.MaxInt32 {
		return errRowSize
	}
	if s.large == nil {
		if s.large, err = newSpillFile(s.memory); err != nil {
			return err
		}
		s.large.number = largeFiles.Add(1)
	}
	place := binary.LittleEndian.AppendUint64(nil, uint64(s.large.size))
	place = binary.LittleEndian.AppendUint64(place, uint64(size))
	place = binary.LittleEndian.AppendUint64(place, s.large.number)
	for _, part := range parts {
		if _, err := s.large.file.WriteAt(part, s.large.size); err != nil {
			return s.memory.spillError(err)
		}
		s.large.size += int64(len(part))
	}
	if err := s.Add(key, place); err != nil {
		return err
	}
	block := s.blocks[len(s.blocks)-1]
	header := block[len(block)-len(place)-len(key)-RecordHeader:]
	binary.LittleEndian.PutUint64(header, binary.LittleEndian.Uint64(header)|referenceFlag)
	return nil
}

// largeStream replaces each reference in a stream by its row.
type largeStream struct {
	references Stream
	// files has the files of large rows by their numbers.
	files map[uint64]*spillFile
	err   error
}

func (s *largeStream) next() Record { return s.resolve(s.references.next()) }

// resolve returns nil if the row cannot be read.
func (s *largeStream) resolve(r Record) Record {
	if r == nil || !r.isReference() {
		return r
	}
	offset, size := binary.LittleEndian.Uint64(r.Cells()), binary.LittleEndian.Uint64(r.Cells()[8:])
	whole := make(Record, r.keyEnd()+int(size))
	copy(whole, r[:r.keyEnd()])
	binary.LittleEndian.PutUint32(whole[4:], uint32(size))
	from := s.files[binary.LittleEndian.Uint64(r.Cells()[16:])]
	if _, err := from.file.ReadAt(whole.Cells(), int64(offset)); err != nil {
		s.err = fmt.Errorf("read spilled rows: %w", err)
		return nil
	}
	return whole
}

func (s *largeStream) failure() error {
	if s.err != nil {
		return s.err
	}
	return s.references.failure()
}
