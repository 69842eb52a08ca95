package reconcile

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"testing"
)

// The hashes here collide, so that records of different keys meet.
func TestSieveLosesNoRecord(t *testing.T) {
	for seed, limit := range []int64{1 << 20, 1 << 30} {
		random, budget := rand.New(rand.NewPCG(uint64(seed), 0)), &memory{limit: limit}
		s := sieve{waiting: shelf{memory: budget}}
		type sided struct {
			side int
			text string
		}
		const keys = 5000
		owed, pairs := map[sided]int{}, 0
		let := func(side int, packed []byte) error { owed[sided{side, string(packed)}]--; return nil }
		for start := 0; start < keys; start += 1000 {
			for side := range 2 {
				var batch arrivals
				for i, key := range random.Perm(1000) {
					key += start
					packed := fmt.Appendf(bytes.Repeat([]byte{byte(key)}, key*key%3000), "%d %t", key, key%7 == 0 && side == 1)
					if key%1000 == 1 {
						packed = append(packed, make([]byte, maxBlock)...)
					}
					owed[sided{side, string(packed)}]++
					if hash := uint64(key-key%100/99) * 0x9E3779B97F4A7C15; !batch.add(hash, packed) && i < 999 {
						continue
					}
					paired, err := s.sift(side, &batch, let)
					if err != nil {
						t.Fatal(err)
					}
					for i := range batch.count {
						if paired>>i&1 == 1 {
							pairs++
							_, _ = let(0, batch.record(i)), let(1, batch.record(i))
						}
					}
					batch.reset()
				}
			}
		}
		if err := s.flush(let); err != nil {
			t.Fatal(err)
		}
		if maps.DeleteFunc(owed, func(_ sided, n int) bool { return n == 0 }); len(owed) > 0 || pairs < keys/4 {
			t.Errorf("budget %d: %d pairs, and %d records were lost or made up", limit, pairs, len(owed))
		}
		if used := budget.used.Load(); used > min(limit, 3<<20) {
			t.Errorf("budget %d: the sieve took %d bytes", limit, used)
		}
		if s.release(); budget.used.Load() != 0 {
			t.Errorf("budget %d: %d bytes are left", limit, budget.used.Load())
		}
	}
}

func TestSieveGivesUpOnAKeyThatItHasPaired(t *testing.T) {
	s := sieve{waiting: shelf{memory: &memory{limit: 1 << 20}}}
	var batch arrivals
	batch.add(1, []byte("row"))
	for i, want := range []error{nil, nil, errUnsifted} {
		if _, err := s.sift(i%2, &batch, nil); !errors.Is(err, want) {
			t.Errorf("copy %d: got %v, want %v", i+1, err, want)
		}
	}
}
