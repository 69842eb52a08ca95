package reconcile

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"testing"
)

type sidedRecord struct {
	side int
	text string
}

// ledger is an outlet that strikes off each record that it is given.
type ledger struct {
	owed    map[sidedRecord]int
	pairs   int
	repeats []uint64
}

func (l *ledger) pair(packed []byte) {
	l.pairs++
	l.owed[sidedRecord{source, string(packed)}]--
	l.owed[sidedRecord{target, string(packed)}]--
}

func (l *ledger) let(side int, packed []byte) error {
	l.owed[sidedRecord{side, string(packed)}]--
	return nil
}

func (l *ledger) repeat(hash uint64) error {
	l.repeats = append(l.repeats, hash)
	return nil
}

// The first key is paired at once and comes again at the end. Some others share a hash, some differ, and some fit on no shelf.
func TestSieveLosesNoRecord(t *testing.T) {
	const keys, atOnce, golden = 5000, 1000, 0x9E3779B97F4A7C15
	for _, c := range []struct {
		limit  int64
		evicts bool
	}{{1 << 30, false}, {1 << 30, true}, {4 << 20, false}} {
		random, budget := rand.New(rand.NewPCG(1, 0)), &memory{limit: c.limit, tempDir: t.TempDir()}
		s, out := &sieve{leastSlots: 2 * keys, waiting: shelf{memory: budget}}, &ledger{owed: map[sidedRecord]int{}}
		var batch arrivals
		send := func(side, key int, last bool) {
			packed := fmt.Appendf(bytes.Repeat([]byte{byte(key)}, key*key%3000), "%d %t", key, key%7 == 1 && side == target)
			if key%atOnce == 2 {
				packed = append(packed, make([]byte, maxBlock)...)
			}
			out.owed[sidedRecord{side, string(packed)}]++
			if batch.add(side, uint64(key-key%100/99+1)*golden, packed) || last {
				if err := s.sift(&batch, out); err != nil {
					t.Fatal(err)
				}
			}
		}
		send(source, 0, true)
		send(target, 0, true)
		for start := 1; start < keys; start += atOnce {
			for side := range 2 {
				for i, key := range random.Perm(atOnce) {
					send(side, start+key, i == atOnce-1)
				}
				if c.evicts && start == 2*atOnce+1 && side == source {
					budget.used.Add(c.limit)
				}
			}
		}
		send(source, 0, true)
		if c.evicts {
			budget.used.Add(-c.limit)
		}
		if used := budget.used.Load(); used > 3<<20 || c.evicts != (used == 0) {
			t.Errorf("%+v: the sieve holds %d bytes", c, used)
		}
		if err := s.finish(out); err != nil {
			t.Fatal(err)
		}
		maps.DeleteFunc(out.owed, func(_ sidedRecord, n int) bool { return n == 0 })
		if want := (sidedRecord{source, "0 false"}); len(out.owed) != 1 || out.owed[want] != 1 || len(out.repeats) != 1 || out.repeats[0] != golden {
			t.Errorf("%+v: %d records are not accounted for, and %d keys repeat", c, len(out.owed), len(out.repeats))
		}
		if left, _ := os.ReadDir(budget.tempDir); out.pairs < keys/4 || len(left) > 0 || budget.used.Load() != 0 {
			t.Errorf("%+v: %d pairs; %d files and %d bytes are left", c, out.pairs, len(left), budget.used.Load())
		}
	}
}
