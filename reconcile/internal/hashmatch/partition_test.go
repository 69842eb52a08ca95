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

// ledger is an [Output] that strikes off each record that it is given.
type ledger struct {
	owed    map[sidedRecord]int
	matches int
	repeats []uint64
}

func (l *ledger) Matched(record []byte) {
	l.matches++
	l.owed[sidedRecord{first, string(record)}]--
	l.owed[sidedRecord{second, string(record)}]--
}

func (l *ledger) Unmatched(side int, record []byte) error {
	l.owed[sidedRecord{side, string(record)}]--
	return nil
}

func (l *ledger) Repeated(hash uint64) error {
	l.repeats = append(l.repeats, hash)
	return nil
}

// Each side sends keysAtOnce keys in turn. Multiplying by golden spreads numbers over the range of hashes.
const testKeys, keysAtOnce, golden = 5000, 1000, 0x9E3779B97F4A7C15

// testRecord returns a side's record for a key. Some keys share a hash, some have different records on the two sides,
// and some have records too large for a slab.
func testRecord(side, key int) (hash uint64, record []byte) {
	record = bytes.Repeat([]byte{byte(key)}, key*key%3000)
	record = fmt.Appendf(record, "%d %t", key, key%7 == 1 && side == second)
	if key%keysAtOnce == 2 {
		record = append(record, make([]byte, extsort.MaxBlock)...)
	}
	return uint64(key-key%100/99+1) * golden, record
}

// send adds to a partition a side's records for some keys, and enters them in the ledger.
func (l *ledger) send(t *testing.T, p *Partition, side int, keys ...int) {
	t.Helper()
	var batch Batch
	for i, key := range keys {
		hash, record := testRecord(side, key)
		l.owed[sidedRecord{side, string(record)}]++
		if batch.Add(side, hash, record) || i == len(keys)-1 {
			if err := p.Add(&batch, l); err != nil {
				t.Fatal(err)
			}
		}
	}
}

// sendAll sends both sides' records in random order, and calls midway once while many are waiting.
// The key 0 is matched at the start, and comes a third time at the end.
func (l *ledger) sendAll(t *testing.T, p *Partition, midway func()) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 0))
	l.send(t, p, first, 0)
	l.send(t, p, second, 0)
	for start := 1; start < testKeys; start += keysAtOnce {
		for side := range 2 {
			keys := random.Perm(keysAtOnce)
			for i := range keys {
				keys[i] += start
			}
			l.send(t, p, side, keys...)
			if start == 2*keysAtOnce+1 && side == first {
				midway()
			}
		}
	}
	l.send(t, p, first, 0)
}

func TestAPartitionLosesNoRecord(t *testing.T) {
	for _, c := range []struct {
		limit int64
		// pressure is what others take of the budget midway, to make the partition spill.
		pressure int64
	}{{1 << 30, 0}, {1 << 30, 1 << 30}, {4 << 20, 0}} {
		dir := t.TempDir()
		budget := extsort.NewMemory(c.limit, dir, "")
		p := &Partition{minSlots: 2 * testKeys, waiting: slab{memory: budget}}
		out := &ledger{owed: map[sidedRecord]int{}}
		out.sendAll(t, p, func() { budget.Charge(c.pressure) })
		budget.Charge(-c.pressure)
		used := budget.Used()
		if used > 3<<20 || (c.pressure > 0) != (used == 0) {
			t.Errorf("%+v: the partition holds %d bytes", c, used)
		}
		if err := p.Finish(out); err != nil {
			t.Fatal(err)
		}
		maps.DeleteFunc(out.owed, func(_ sidedRecord, n int) bool { return n == 0 })
		wantOwed := map[sidedRecord]int{{first, "0 false"}: 1}
		if !maps.Equal(out.owed, wantOwed) || len(out.repeats) != 1 || out.repeats[0] != golden {
			t.Errorf("%+v: %d records are not accounted for, and %d keys repeat", c, len(out.owed), len(out.repeats))
		}
		left, _ := os.ReadDir(dir)
		if out.matches < testKeys/4 || len(left) > 0 || budget.Used() != 0 {
			t.Errorf("%+v: %d matches; %d files and %d bytes are left", c, out.matches, len(left), budget.Used())
		}
	}
}
