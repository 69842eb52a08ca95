package reconcile

import (
	"context"
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sys/cpu"
)

const (
	// sieves share the keys out, so that the two sides seldom wait for each other, and so that some can go to disk.
	sieves = 64
	// siftingTrial is how many records may go unpaired before sifting must be seen to pay.
	siftingTrial = 20_000
	// mostRepeats bounds the set of keys that are read again.
	mostRepeats = 200_000
)

// sifting is a first reading of two files that loads only the records which they
// do not share. As a digest does for tables, it spares the join work, and decides nothing else.
type sifting struct {
	firstReading
	seed maphash.Seed
	// rows estimates those of the larger file.
	rows int64
	// scanned is set once both files have been read. From then on it is too late to give up.
	scanned bool
	// toHelper takes blocks of pairs to a further examiner.
	toHelper chan []byte
	_        cpu.CacheLinePad

	sieves        [sieves]sieve
	pairs, passed atomic.Int64
	sent          [2]atomic.Int64
	// loading guards each loader, since either side may come upon a record for it.
	loading [2]sync.Mutex
	// repeats holds the hashes of the keys whose pairs were withdrawn.
	repeats   map[uint64]bool
	repeatsMu sync.Mutex
}

// sift loads two files, less the records that both hold identically and once. It
// returns the number of those pairs, which stands only if the key was not misread
// and bytes do not mislead. It fails with errUnsifted if the files have to be loaded whole.
func (r firstReading) sift(ctx context.Context) (pairs int64, err error) {
	l, memory := r.loaders[source].layout, r.loaders[source].env.memory
	packings, alike := l.packings(ctx)
	a, b := l.sides[source].schema.Rows, l.sides[target].schema.Rows
	keys := max(a, b) / sieves
	if !alike || max(a, b) > 2*min(a, b)+siftingTrial || keys > memory.limit/shelfShare/assumedRowBytes {
		return 0, errUnsifted
	}
	s := &sifting{firstReading: r, rows: max(a, b), seed: maphash.MakeSeed(), toHelper: make(chan []byte, 8), repeats: map[uint64]bool{}}
	for i := range s.sieves {
		s.sieves[i].waiting.memory, s.sieves[i].leastSlots = memory, int(keys*7/4)
		defer s.sieves[i].release()
	}
	sifters := [2]*sifter{s.newSifter(source, packings[source]), s.newSifter(target, packings[target])}
	var helper *examiner
	if text := l.sides[source].text; text != nil {
		helper = newExaminer(packings[source], text)
	}
	err = together(ctx, 2, func(ctx context.Context, i int) error {
		if i == 0 {
			return s.run(ctx, sifters)
		}
		for block := range s.toHelper {
			helper.examine(block)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	for _, side := range l.sides {
		for _, e := range []*examiner{helper, sifters[source].examiner, sifters[target].examiner} {
			if e != nil {
				e.reportTo(side.text)
			}
		}
	}
	return s.pairs.Load() - int64(len(s.repeats)), nil
}

func (s *sifting) run(ctx context.Context, sifters [2]*sifter) error {
	defer close(s.toHelper)
	for _, step := range []func(*sifter, context.Context) error{(*sifter).scan, (*sifter).finishSieves, (*sifter).finish} {
		if err := s.each(ctx, func(ctx context.Context, n int) error { return step(sifters[n], ctx) }); err != nil {
			return err
		}
		s.scanned = true
	}
	return nil
}

// packings returns those of two sides, if the same bytes are the same record in both, and the same evidence.
func (l *layout) packings(ctx context.Context) (packings [2]*Packing, alike bool) {
	a, b := l.sides[source].text, l.sides[target].text
	if len(l.key) == 0 || (a == nil) != (b == nil) || a != nil && !slices.Equal(a.evidence, b.evidence) ||
		slices.ContainsFunc(l.columns, func(c column) bool { return slices.Contains(c.at, -1) }) {
		return packings, false
	}
	for n, s := range l.sides {
		if packer, ok := s.Dataset.(Packer); ok {
			packings[n] = packer.Pack(ctx, s.selection)
		}
		if p := packings[n]; p == nil || p.Form != packings[source].Form || p.StoredKeys && (a != nil || l.looseKey()) {
			return packings, false
		}
	}
	return packings, true
}

// pays counts a record that is not paired, and reports whether such are still the exception.
func (s *sifting) pays() bool { return s.scanned || s.passed.Add(1) <= siftingTrial+s.pairs.Load() }

// barren reports whether the files seem to share few records: a good part of both has
// come, and it has made far fewer pairs than shuffled copies would.
func (s *sifting) barren() bool {
	a, b := s.sent[source].Load(), s.sent[target].Load()
	expected := int64(float64(a) * float64(b) / float64(max(s.rows, a, b)))
	return expected > max(s.rows/25, siftingTrial/4) && s.pairs.Load() < expected/16
}

func (s *sifting) repeat(hash uint64) error {
	s.repeatsMu.Lock()
	defer s.repeatsMu.Unlock()
	if s.repeats[hash] = true; len(s.repeats) > mostRepeats {
		return errUnsifted
	}
	return nil
}
