package extsort

import (
	"bytes"
	"cmp"
)

// Stream yields records in key order.
type Stream interface {
	// next returns nil at the end or on failure. A record stays valid during
	// the following call too, so that a reader can look one ahead.
	next() Record
	// failure must be checked once next has returned nil.
	failure() error
}

// head is a stream's current record, with the first eight bytes of its key, which decide most comparisons.
type head struct {
	Record
	prefix uint64
}

// compare orders two keys.
func (h *head) compare(other *head) int {
	if h.prefix != other.prefix {
		return cmp.Compare(h.prefix, other.prefix)
	}
	return h.compareTie(other)
}

// compareTie orders two keys whose first eight bytes are the same.
func (h *head) compareTie(other *head) int {
	if h.keyEnd() <= RecordHeader+8 {
		return 0
	}
	return bytes.Compare(h.Key(), other.Key())
}

// take moves to a stream's next record, and reports whether there is one.
func (h *head) take(source Stream) bool {
	r := source.next()
	h.Record = r
	if r == nil {
		return false
	}
	h.prefix = r.prefix(0)
	return true
}
