package hashmatch

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"testing"

	"github.com/reconcile/reconcile/reconcile/internal/extsort"
)

// The two sides.
const first, second = 0, 1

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

func (l *ledger) Matched(packed []byte) {
	l.pairs++
	l.owed[sidedRecord{first, string(packed)}]--
	l.owed[sidedRecord{second, string(packed)}]--
}

func (l *ledger) Unmatched(side int, packed []byte) error {
	l.owed[sidedRecord{side, string(packed)}]--
	return nil
}

func (l *ledger) Repeated(hash uint64) error {
	l.repeats = append(l.repeats, hash)
	return nil
}

// The first key is paired at once and comes again at the end. Some others share a hash, some differ, and some fit on no
// shelf.
func TestAPartitionLosesNoRecord(t *testing.T) {
	const keys, atOnce, golden = 5000, 1000, 0x9E3779B97F4A7C15
	for _, c := range []struct {
		limit  int64
		evicts bool
	}{{1 << 30, false}, {1 << 30, true}, {4 << 20, false}} {
		dir := t.TempDir()
		random, budget := rand.New(rand.NewPCG(1, 0)), extsort.NewMemory(c.limit, dir, "")
		s, out := &Partition{minSlots: 2 * keys, waiting: slab{memory: budget}}, &ledger{owed: map[sidedRecord]int{}}
		var batch Batch
		send := func(side, key int, last bool) {
			packed := fmt.Appendf(
				bytes.Repeat([]byte{byte(key)}, key*key%3000),
				"%d %t",
				key,
				key%7 == 1 && side == second,
			)
			if key%atOnce == 2 {
				packed = append(packed, make([]byte, extsort.MaxBlock)...)
			}
			out.owed[sidedRecord{side, string(packed)}]++
			if batch.Add(side, uint64(key-key%100/99+1)*golden, packed) || last {
				if err := s.Add(&batch, out); err != nil {
					t.Fatal(err)
				}
			}
		}
		send(first, 0, true)
		send(second, 0, true)
		for start := 1; start < keys; start += atOnce {
			for side := range 2 {
				for i, key := range random.Perm(atOnce) {
					send(side, start+key, i == atOnce-1)
				}
				if c.evicts && start == 2*atOnce+1 && side == first {
					budget.Charge(c.limit)
				}
			}
		}
		send(first, 0, true)
		if c.evicts {
			budget.Charge(-c.limit)
		}
		if used := budget.Used(); used > 3<<20 || c.evicts != (used == 0) {
			t.Errorf("%+v: the sieve holds %d bytes", c, used)
		}
		if err := s.Finish(out); err != nil {
			t.Fatal(err)
		}
		maps.DeleteFunc(out.owed, func(_ sidedRecord, n int) bool { return n == 0 })
		if want := (sidedRecord{first, "0 false"}); len(out.owed) != 1 || out.owed[want] != 1 ||
			len(out.repeats) != 1 ||
			out.repeats[0] != golden {
			t.Errorf("%+v: %d records are not accounted for, and %d keys repeat", c, len(out.owed), len(out.repeats))
		}
		if left, _ := os.ReadDir(dir); out.pairs < keys/4 || len(left) > 0 || budget.Used() != 0 {
			t.Errorf("%+v: %d pairs; %d files and %d bytes are left", c, out.pairs, len(left), budget.Used())
		}
	}
}
