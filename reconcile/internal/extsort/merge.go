package extsort

import (
	"maps"
	"slices"
)

// MergeStreams interleaves streams into one. Of records with one key, those of an earlier stream come first.
func MergeStreams(streams []Stream) Stream {
	// References are merged in place of large rows, or one such row of every stream would be in memory.
	streams, files := slices.Clone(streams), map[uint64]*spillFile{}
	for i, source := range streams {
		if large, ok := source.(*largeStream); ok {
			streams[i] = large.references
			maps.Copy(files, large.files)
		}
	}
	if len(files) > 0 {
		return &largeStream{references: merge(streams), files: files}
	}
	return merge(streams)
}

// merge is [MergeStreams] for records as they are stored. It changes the slice.
func merge(streams []Stream) Stream {
	streams = slices.DeleteFunc(streams, func(s Stream) bool {
		inMemory, ok := s.(*blockStream)
		return ok && len(inMemory.blocks) == 0
	})
	if len(streams) == 1 {
		return streams[0]
	}
	m := &mergedStream{}
	for rank, source := range streams {
		in := &mergeInput{source: source, rank: rank}
		if in.take(source) {
			m.heap = append(m.heap, in)
		} else if m.err == nil {
			m.err = source.failure()
		}
	}
	if m.err != nil {
		m.heap = nil
	}
	for i := len(m.heap)/2 - 1; i >= 0; i-- {
		m.siftDown(i)
	}
	return m
}

// mergedStream is a k-way merge. Its inputs form a binary heap, with the smallest key on top.
type mergedStream struct {
	heap    []*mergeInput
	started bool
	err     error
}

// mergeInput is one of the merged streams, at its next record.
type mergeInput struct {
	head
	source Stream
	rank   int
}

func (in *mergeInput) before(other *mergeInput) bool {
	if in.prefix != other.prefix {
		return in.prefix < other.prefix
	}
	return in.winsTie(other)
}

func (in *mergeInput) winsTie(other *mergeInput) bool {
	order := in.compareTie(&other.head)
	return order < 0 || order == 0 && in.rank < other.rank
}

func (m *mergedStream) next() Record {
	if m.started && len(m.heap) > 0 {
		top, last := m.heap[0], len(m.heap)-1
		if !top.take(top.source) {
			m.heap[0], m.heap = m.heap[last], m.heap[:last]
			m.err = top.source.failure()
			if m.err != nil {
				m.heap = nil
			}
		}
		m.siftDown(0)
	}
	m.started = true
	if len(m.heap) == 0 {
		return nil
	}
	return m.heap[0].Record
}

func (m *mergedStream) siftDown(i int) {
	heap := m.heap
	for child := 2*i + 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].before(heap[child]) {
			child++
		}
		if !heap[child].before(heap[i]) {
			return
		}
		heap[i], heap[child] = heap[child], heap[i]
	}
}

func (m *mergedStream) failure() error { return m.err }
