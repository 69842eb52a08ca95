package reconcile

import (
	"cmp"
	"context"
	"hash/maphash"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/cpu"

	"github.com/reconcile/reconcile/reconcile/value"
)

const (
	// sieves share the keys out, so that the two sides seldom wait for each other.
	sieves = 16
	// siftingTrial is how many records may pass unpaired before sifting must be seen to pay.
	siftingTrial = 20_000
)

// sifting is a first reading of two files that loads only the records which they
// do not share. As a digest does for tables, it spares the join work, and decides nothing else.
type sifting struct {
	seed   maphash.Seed
	_      cpu.CacheLinePad
	sieves [sieves]sieve
	pairs  atomic.Int64

	// mu guards the loading of unpaired records, which either side may come upon.
	mu      sync.Mutex
	loaders [2]*loader
	unpack  func([]byte) value.Cells
	passed  int64
}

// loadUnshared is the scan of two raw loaders, less the records that both files hold
// identically and once. It returns the number of those pairs, which stands only if the key
// was not misread and bytes do not mislead. Where sifting cannot be done, or
// does not pay, it fails with errUnsifted. It reads the sides by way of both.
func loadUnshared(ctx context.Context, loaders [2]*loader, both eachSide) (pairs int64, err error) {
	l := loaders[source].layout
	packings, err := l.packings(ctx)
	if err != nil {
		return 0, err
	}
	s := &sifting{seed: maphash.MakeSeed(), loaders: loaders, unpack: packings[source].NewUnpacker()}
	memory := loaders[source].env.memory
	slots := min(max(l.sides[source].schema.Rows, l.sides[target].schema.Rows), memory.limit) * 3 / 2
	if slots*slotBytes > memory.limit/4*3 {
		return 0, errUnsifted
	}
	for i := range s.sieves {
		s.sieves[i].waiting.memory, s.sieves[i].leastSlots = memory, int(slots/sieves)
		defer s.sieves[i].release()
	}
	sifters := [2]*sifter{s.newSifter(source, packings[source]), s.newSifter(target, packings[target])}
	if err := both(ctx, func(ctx context.Context, n int) error { return sifters[n].run(ctx) }); err != nil {
		return 0, err
	}
	for i := range s.sieves {
		if err := s.sieves[i].flush(s.load); err != nil {
			return 0, err
		}
		s.sieves[i].release()
	}
	for _, side := range l.sides {
		for _, f := range sifters {
			for i, shared := range f.shared {
				side.text.evidence[i].Absorb(shared)
			}
		}
	}
	return s.pairs.Load(), both(ctx, func(ctx context.Context, n int) error { return loaders[n].finish(ctx) })
}

// packings returns the packings of two sides in which the same bytes are the same record, and the same evidence.
func (l *layout) packings(ctx context.Context) (packings [2]*Packing, err error) {
	a, b := l.sides[source].text, l.sides[target].text
	if len(l.key) == 0 || (a == nil) != (b == nil) || a != nil && !slices.Equal(a.evidence, b.evidence) ||
		slices.ContainsFunc(l.columns, func(c column) bool { return slices.Contains(c.at, -1) }) {
		return packings, errUnsifted
	}
	for n, s := range l.sides {
		if packer, ok := s.Dataset.(Packer); ok {
			packings[n], err = packer.Pack(ctx, s.selection)
		}
		if packings[n] == nil || packings[n].Form != packings[source].Form || packings[n].StoredKeys && (a != nil || l.looseKey()) {
			return packings, cmp.Or(err, errUnsifted)
		}
	}
	return packings, nil
}

// let loads a record that a sieve has not paired, while that is the exception.
func (s *sifting) let(side int, packed []byte) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.passed++; s.passed > siftingTrial+s.pairs.Load() {
		return errUnsifted
	}
	return s.load(side, packed)
}

func (s *sifting) load(side int, packed []byte) error { return s.loaders[side].take(s.unpack(packed)) }

// sifter is one side's share of a sifting.
type sifter struct {
	*sifting
	keyMaker
	n       int
	packing *Packing
	unpack  func([]byte) value.Cells
	batches [sieves]arrivals
	// shared is the evidence of the pairs that this side has completed. It is nil where no text is to be typed.
	shared []value.Evidence
	_      cpu.CacheLinePad
}

func (s *sifting) newSifter(n int, packing *Packing) *sifter {
	l := s.loaders[n]
	f := &sifter{sifting: s, keyMaker: newKeyMaker(l.layout, l.side), n: n, packing: packing, unpack: packing.NewUnpacker()}
	if l.empty(); l.side.text != nil {
		f.shared = slices.Clone(l.side.text.evidence)
	}
	return f
}

func (f *sifter) run(ctx context.Context) error {
	l := f.loaders[f.n]
	err := f.packing.Scan(ctx, func(key value.Cells, packed []byte) error {
		if l.read == 0 {
			l.observe(f.unpack(packed)) // For the guess at the key's type.
		}
		if err := l.count(ctx, packed); err != nil {
			return err
		}
		return f.add(key, packed)
	})
	for i := 0; i < sieves && err == nil; i++ {
		err = f.send(i)
	}
	return err
}

func (f *sifter) add(key value.Cells, packed []byte) error {
	var v value.Value
	f.key = f.key[:0]
	rest := key
	for _, i := range f.layout.key {
		if v, rest = rest.Next(); f.side.absentKey(v) {
			return errUnsifted
		}
		if !f.packing.StoredKeys {
			f.addToKey(i, v)
			key = f.key
		}
	}
	hash := maphash.Bytes(f.seed, key)
	if i := int(hash % sieves); f.batches[i].add(hash, packed) {
		return f.send(i)
	}
	return nil
}

// send empties a batch into its sieve.
func (f *sifter) send(i int) error {
	batch := &f.batches[i]
	defer batch.reset()
	paired, err := f.sieves[i].sift(f.n, batch, f.let)
	f.pairs.Add(int64(bits.OnesCount64(paired)))
	for ; paired != 0 && f.shared != nil; paired &= paired - 1 {
		value.Observe(f.shared, f.unpack(batch.record(bits.TrailingZeros64(paired))))
	}
	return err
}
