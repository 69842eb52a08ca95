package reconcile

import (
	"context"
	"hash/maphash"

	"golang.org/x/sys/cpu"

	"github.com/reconcile/reconcile/reconcile/value"
)

// sifter is one side's goroutine in a [sifting], and the outlet of the sieves that it works on.
type sifter struct {
	*sifting
	keyMaker
	n       int
	packing *Packing
	unpack  func([]byte) value.Cells
	batches [sieves]arrivals
	// examiner is nil where no text is to be typed. Unexamined holds the latest pairs.
	examiner   *examiner
	unexamined []byte
	// paired counts those that the sifting does not know of yet.
	paired int64
	_      cpu.CacheLinePad
}

func (s *sifting) newSifter(n int, packing *Packing) *sifter {
	l := s.loaders[n]
	f := &sifter{sifting: s, keyMaker: newKeyMaker(l.layout, l.side), n: n, packing: packing, unpack: packing.NewUnpacker()}
	if l.empty(); l.side.text != nil {
		f.examiner = newExaminer(packing, l.side.text)
	}
	return f
}

// scan passes the side's records to the sieves.
func (f *sifter) scan(ctx context.Context) error {
	l := f.loaders[f.n]
	err := f.packing.Scan(ctx, func(key value.Cells, packed []byte) error {
		if f.needsKeys && !f.whole(key) {
			return errUnsifted
		}
		if l.read == 0 {
			l.observe(f.unpack(packed)) // For the guess at the key's type.
		}
		if err := l.count(ctx, packed); err != nil {
			return err
		}
		hash := f.hash(key)
		if i := int(hash % sieves); f.batches[i].add(f.n, hash, packed) {
			return f.send(i)
		}
		return nil
	})
	for i := 0; i < sieves && err == nil; i++ {
		err = f.send(i)
	}
	return err
}

func (f *sifter) whole(key value.Cells) bool {
	for _, v := range key.All() {
		if f.side.absentKey(v) {
			return false
		}
	}
	return true
}

// hash is the same for keys that the join takes to be equal.
func (f *sifter) hash(key value.Cells) uint64 {
	if f.packing.StoredKeys {
		return maphash.Bytes(f.seed, key)
	}
	var v value.Value
	f.key = f.key[:0]
	for _, i := range f.layout.key {
		v, key = key.Next()
		f.addToKey(i, v)
	}
	return maphash.Bytes(f.seed, f.key)
}

func (f *sifter) send(i int) error {
	f.sent[f.n].Add(int64(f.batches[i].count))
	err := f.sieves[i].sift(&f.batches[i], f)
	if f.reportPairs(); err == nil && f.barren() {
		return errUnsifted
	}
	return err
}

func (f *sifter) reportPairs() {
	f.pairs.Add(f.paired)
	f.paired = 0
}

// finishSieves sees to every other sieve, first to those in memory, which makes room for the rest.
func (f *sifter) finishSieves(ctx context.Context) error {
	defer f.reportPairs()
	for _, spooled := range []bool{false, true} {
		for i := f.n; i < sieves; i += len(f.loaders) {
			if s := &f.sieves[i]; ctx.Err() == nil && (s.spool != nil) == spooled {
				if err := s.finish(f); err != nil {
					return err
				}
			}
		}
	}
	return context.Cause(ctx)
}

// finish loads the records of the keys that repeat, which takes a second reading, and sorts the side's rows.
func (f *sifter) finish(ctx context.Context) error {
	f.handOver()
	if len(f.repeats) > 0 {
		err := f.packing.Scan(ctx, func(key value.Cells, packed []byte) error {
			if f.repeats[f.hash(key)] {
				return f.let(f.n, packed)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return f.loaders[f.n].finish(ctx)
}

func (f *sifter) pair(packed []byte) {
	if f.paired++; f.examiner == nil {
		return
	}
	if size := recordHeader + len(packed); cap(f.unexamined)-len(f.unexamined) < size {
		f.handOver()
		f.unexamined = newBlock(max(relayBlock, size))
	}
	f.unexamined = appendRecord(f.unexamined, nil, packed)
}

// handOver has the latest pairs examined, by the helper unless it is busy. Where the
// files are in one order, the side that is behind completes every pair, and would fall further behind.
func (f *sifter) handOver() {
	if f.unexamined == nil {
		return
	}
	select {
	case f.toHelper <- f.unexamined:
	default:
		f.examiner.examine(f.unexamined)
	}
	f.unexamined = nil
}

func (f *sifter) let(side int, packed []byte) error {
	if !f.pays() {
		return errUnsifted
	}
	cells := f.unpack(packed)
	f.loading[side].Lock()
	defer f.loading[side].Unlock()
	return f.loaders[side].take(cells)
}
