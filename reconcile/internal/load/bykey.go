package load

import (
	"bytes"
	"context"
	"hash/maphash"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/resources"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/value"
)

// lookupKeys is the number of keys in one lookup.
const lookupKeys = 1000

// Keys is the keys whose rows are to be read.
type Keys struct {
	// Count is an upper bound on the number of keys.
	Count int64
	// Total is the number of keys that the caller will ask for in all, over this and other calls.
	// It decides whether lookups cost less than a scan.
	Total int64
	// Each visits the keys in order, and may repeat one. It gives the sort key, and a row that has that key. It may
	// be called more than once.
	Each func(visit func(key []byte, row value.Cells) error) error
}

// ByKey fills the sorter into with the rows that a side now has for some keys, and finishes it. It uses lookups
// where those are exact and use an index, and otherwise a scan. Rows of other keys may come too.
func ByKey(
	ctx context.Context,
	run *resources.Set,
	m *mapping.Mapping,
	s *mapping.Side,
	sel dataset.Selection,
	wantedKeys Keys,
	into *extsort.Sorter,
) error {
	finder, err := Finder(ctx, m, s, sel, wantedKeys.Total)
	if err != nil {
		return err
	}
	l := New(run, m, s)
	if finder == nil {
		l.Rows = into
		l.keep, err = keyFilter(wantedKeys)
		if err != nil {
			return err
		}
		return l.Scan(ctx, sel)
	}
	defer l.Rows.Reset()
	var (
		keys   []value.Cells
		wanted = map[string]bool{}
		last   []byte
	)
	// A lookup for 'AB' may find 'ab' too, which another lookup would then bring a second time.
	l.keep = func(key []byte) bool { return wanted[string(key)] }
	lookUp := func() error {
		if err := l.Load(ctx, func(sink dataset.Sink) error { return finder.Find(ctx, sel, keys, sink) }); err != nil {
			return err
		}
		keys = keys[:0]
		clear(wanted)
		return l.Rows.Each(into.AddRecord)
	}
	err = wantedKeys.Each(func(key []byte, row value.Cells) error {
		if bytes.Equal(key, last) {
			return nil
		}
		last = append(last[:0], key...)
		wanted[string(key)] = true
		keys = append(keys, row.Pick(nil, m.Key))
		if len(keys) < lookupKeys {
			return nil
		}
		return lookUp()
	})
	if err == nil && len(keys) > 0 {
		err = lookUp()
	}
	if err != nil {
		return err
	}
	return into.Finish()
}

// Finder returns the side's dataset as a [dataset.Finder] if a lookup finds every row that the join would match, and
// otherwise nil. It also returns nil where one scan costs less than looking up the given number of keys.
func Finder(
	ctx context.Context,
	m *mapping.Mapping,
	s *mapping.Side,
	sel dataset.Selection,
	keys int64,
) (dataset.Finder, error) {
	finder, ok := s.Dataset.(dataset.Finder)
	if !ok || s.HasNoColumns() || len(m.Key) == 0 || m.FoldsKey() {
		return nil, nil
	}
	if s.Schema.FindLimit > 0 && keys > s.Schema.FindLimit {
		return nil, nil
	}
	for _, i := range m.Key {
		if !m.Columns[i].Domain().OneSpelling(s.Columns[i].Type.Kind) {
			return nil, nil
		}
	}
	canFind, err := work.Retry(ctx, func() (bool, error) { return finder.CanFind(ctx, sel) })
	if !canFind {
		return nil, err
	}
	return finder, nil
}

// keyFilter returns a Bloom filter with one hash: a test that passes all the keys and few others, in bounded memory.
func keyFilter(keys Keys) (func(key []byte) bool, error) {
	seed, words := maphash.MakeSeed(), make([]uint64, min(keys.Count, 1<<19)+1)
	locate := func(key []byte) (word *uint64, bit uint64) {
		hash := maphash.Bytes(seed, key)
		return &words[(hash>>6)%uint64(len(words))], 1 << (hash & 63)
	}
	err := keys.Each(func(key []byte, _ value.Cells) error {
		word, bit := locate(key)
		*word |= bit
		return nil
	})
	return func(key []byte) bool {
		word, bit := locate(key)
		return *word&bit != 0
	}, err
}
