package reconcile

import (
	"bytes"
	"context"
	"hash/maphash"

	"github.com/reconcile/reconcile/reconcile/value"
)

// lookupKeys is the number of keys in one lookup.
const lookupKeys = 1000

// reread fills into with a side's present rows for the keys of the spooled
// findings: by lookups where they are exact and indexed, else by one more pass.
// Rows of other keys may come too.
func (c *comparison) reread(ctx context.Context, s *side, sel Selection, spool, into *sorter) error {
	finder, err := c.finder(ctx, s, sel)
	if err != nil {
		return err
	}
	l := c.env.newLoader(c.layout, s)
	if finder == nil {
		l.rows = into
		if l.keep, err = keyFilter(spool); err != nil {
			return err
		}
		return l.scan(ctx, sel)
	}
	defer l.rows.reset()
	var (
		keys   []value.Cells
		wanted = map[string]bool{}
		last   []byte
	)
	// A lookup for 'AB' may find 'ab' too, which another lookup would then bring a second time.
	l.keep = func(key []byte) bool { return wanted[string(key)] }
	lookUp := func() error {
		if err := l.load(ctx, func(sink Sink) error { return finder.Find(ctx, sel, keys, sink) }); err != nil {
			return err
		}
		keys = keys[:0]
		clear(wanted)
		return l.rows.each(into.addRecord)
	}
	err = spool.each(func(r record) error {
		if bytes.Equal(r.key(), last) {
			return nil
		}
		last, wanted[string(r.key())] = append(last[:0], r.key()...), true
		f := r.finding()
		if keys = append(keys, f.anyRow().Pick(nil, c.layout.key)); len(keys) < lookupKeys {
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
	return into.finish()
}

func (f *finding) anyRow() value.Cells {
	if f.rows[source] != nil {
		return f.rows[source]
	}
	return f.rows[target]
}

// finder returns the side's dataset if a lookup finds every row that the join would match, and else nil.
func (c *comparison) finder(ctx context.Context, s *side, sel Selection) (Finder, error) {
	finder, ok := s.Dataset.(Finder)
	if !ok || s.hollow() || len(c.layout.key) == 0 || c.layout.looseKey() {
		return nil, nil
	}
	if limit := s.schema.FindLimit; limit > 0 && c.found.differences.count > limit {
		return nil, nil
	}
	for _, i := range c.layout.key {
		if !c.layout.columns[i].domain.OneSpelling(s.columns[i].Type.Kind) {
			return nil, nil
		}
	}
	if ok, err := retry(ctx, func() (bool, error) { return finder.CanFind(ctx, sel) }); !ok {
		return nil, err
	}
	return finder, nil
}

// keyFilter returns a test that passes every key in the spool and few others, in bounded memory.
func keyFilter(spool *sorter) (func(key []byte) bool, error) {
	seed, words := maphash.MakeSeed(), make([]uint64, min(spool.count, 1<<19)+1)
	locate := func(key []byte) (word *uint64, bit uint64) {
		hash := maphash.Bytes(seed, key)
		return &words[(hash>>6)%uint64(len(words))], 1 << (hash & 63)
	}
	err := spool.each(func(r record) error {
		word, bit := locate(r.key())
		*word |= bit
		return nil
	})
	return func(key []byte) bool {
		word, bit := locate(key)
		return *word&bit != 0
	}, err
}
