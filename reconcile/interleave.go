package reconcile

import "bytes"

// mergeStreams interleaves streams into one. Of records with one key, those of an earlier stream come first.
func mergeStreams(streams []stream) stream {
	m := &mergedStream{}
	for rank, source := range streams {
		if h := (&head{source: source, rank: rank}); m.advance(h) {
			m.heap = append(m.heap, h)
		}
	}
	for i := len(m.heap)/2 - 1; i >= 0; i-- {
		m.siftDown(i)
	}
	return m
}

type mergedStream struct {
	heap    []*head
	started bool
	err     error
}

// head is the next record of one stream.
type head struct {
	prefix uint64
	record
	source stream
	rank   int
}

func (h *head) before(other *head) bool {
	if h.prefix != other.prefix {
		return h.prefix < other.prefix
	}
	order := bytes.Compare(h.key, other.key)
	return order < 0 || order == 0 && h.rank < other.rank
}

func (m *mergedStream) advance(h *head) (ok bool) {
	if h.record, ok = h.source.next(); !ok && m.err == nil {
		m.err = h.source.failure()
	}
	h.prefix = keyPrefix(h.key, 0)
	return ok
}

func (m *mergedStream) next() (record, bool) {
	if m.started && len(m.heap) > 0 {
		if last := len(m.heap) - 1; !m.advance(m.heap[0]) {
			m.heap[0], m.heap = m.heap[last], m.heap[:last]
		}
		m.siftDown(0)
	}
	m.started = true
	if len(m.heap) == 0 || m.err != nil {
		return record{}, false
	}
	return m.heap[0].record, true
}

func (m *mergedStream) siftDown(i int) {
	for child := 2*i + 1; child < len(m.heap); i, child = child, 2*child+1 {
		if child+1 < len(m.heap) && m.heap[child+1].before(m.heap[child]) {
			child++
		}
		if !m.heap[child].before(m.heap[i]) {
			return
		}
		m.heap[i], m.heap[child] = m.heap[child], m.heap[i]
	}
}

func (m *mergedStream) failure() error { return m.err }
