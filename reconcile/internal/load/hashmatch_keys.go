package load

import (
	"bytes"
	"context"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/reconcile/reconcile/reconcile/internal/ascii"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/value"
)

// MatchedKeys says where the keys lie that a hash match has left out. It has intervals in ascending order, each as
// its first and its last sort key. It is empty if that is not known.
type MatchedKeys [][2][]byte

// The records of matches are kept, so that their keys can be told exactly, for files of up to this many rows and
// while they take no more than this many bytes.
const keptMatchRows, keptMatchBytes = 50_000, 4 << 20

// seenKeys is what one side's goroutine remembers of the keys that it has read, for [MatchedKeys].
type seenKeys struct {
	// least and greatest are among the side's sort keys. They stay nil where keys are hashed as they are stored.
	least, greatest []byte
	// short holds the same for keys of fewer than eight bytes, each as a number that ends in its length. The least is
	// inverted, so that both start at 0.
	short [2]uint64
	// matches has the matched records end to end, unless dropped is set.
	matches []byte
	dropped bool
}

// observe is [seenKeys.addKey] for every record of a file, and so has a fast path. Call finish after the last.
func (t *seenKeys) observe(key []byte) {
	if len(key) >= 8 {
		t.addKey(key)
		return
	}
	number := bits.ReverseBytes64(ascii.Word(key)) | uint64(len(key))
	t.short[0], t.short[1] = max(t.short[0], ^number), max(t.short[1], number)
}

func (t *seenKeys) finish() {
	if t.short[1] == 0 {
		return
	}
	for _, number := range []uint64{^t.short[0], t.short[1]} {
		t.addKey(binary.BigEndian.AppendUint64(nil, number)[:byte(number)])
	}
}

func (t *seenKeys) addKey(key []byte) {
	if bytes.Compare(key, t.greatest) > 0 {
		t.greatest = append(t.greatest[:0], key...)
		if t.least != nil {
			return
		}
	}
	if t.least == nil || bytes.Compare(key, t.least) < 0 {
		t.least = append(t.least[:0], key...)
	}
}

func (t *seenKeys) addMatch(record []byte) {
	t.dropped = t.dropped || len(t.matches)+len(record) > keptMatchBytes
	if !t.dropped {
		t.matches = extsort.AppendRecord(t.matches, nil, record)
	}
}

// matchedKeys needs the types to be resolved.
func matchedKeys(matchers [2]*sideMatcher) MatchedKeys {
	a, b := matchers[mapping.Source], matchers[mapping.Target]
	if !a.seen.dropped && !b.seen.dropped {
		if keys := oneSidedKeys(a.match.fullScan.Loaders); keys != nil {
			return a.keysOf(append(a.seen.matches, b.seen.matches...), keys)
		}
	}
	a.seen.finish()
	b.seen.finish()
	if a.seen.least == nil || b.seen.least == nil {
		return nil
	}
	return MatchedKeys{{
		slices.MaxFunc([][]byte{a.seen.least, b.seen.least}, bytes.Compare),
		slices.MinFunc([][]byte{a.seen.greatest, b.seen.greatest}, bytes.Compare),
	}}
}

// oneSidedKeys returns, in order, the keys that only one of two loaders has. It returns nil if they may be too many.
func oneSidedKeys(loaders []*Loader) (keys [][]byte) {
	a, b := loaders[mapping.Source].Rows, loaders[mapping.Target].Rows
	if a.Len()+b.Len() > 2*keptMatchRows {
		return nil
	}
	streams := []extsort.Stream{a.Stream(), b.Stream()}
	// If the rows cannot be read, the join that compares them reports it.
	_ = extsort.Join(context.Background(), streams, func(key []byte, groups []extsort.Group) error {
		if groups[mapping.Source].Present() != groups[mapping.Target].Present() {
			keys = append(keys, bytes.Clone(key))
		}
		return nil
	})
	return keys
}

// keysOf returns the fewest intervals that hold the keys of some records, and none of some other keys.
func (s *sideMatcher) keysOf(records []byte, others [][]byte) MatchedKeys {
	between := make([]seenKeys, len(others)+1)
	for rest := records; len(rest) > 0; {
		r := extsort.FirstRecord(rest)
		rest = rest[len(r):]
		key := s.keyOf(s.decode(r.Cells()))
		at, _ := slices.BinarySearchFunc(others, key, bytes.Compare)
		between[at].addKey(key)
	}
	var keys MatchedKeys
	for _, t := range between {
		if t.least != nil {
			keys = append(keys, [2][]byte{t.least, t.greatest})
		}
	}
	return keys
}

func (s *sideMatcher) keyOf(row value.Cells) []byte {
	s.key = s.key[:0]
	for _, i := range s.columns.Key {
		s.addToKey(i, row.At(i))
	}
	return s.key
}
