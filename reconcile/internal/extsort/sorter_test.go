package extsort

import (
	"bytes"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/reconcile/value"
)

func textKey(text string) []byte {
	return value.Domain{Kind: value.Text}.AppendKey(nil, value.Of(value.Text, text))
}

func TestSorterIsStableUnderAnyBudget(t *testing.T) {
	for seed, limit := range []int64{1, 50 << 10, 1 << 20, 1 << 20, 1 << 30} {
		random, dir := rand.New(rand.NewPCG(uint64(seed), 0)), t.TempDir()
		budget := &Memory{limit: limit, tempDir: dir}
		s := budget.NewSorter()
		type row struct{ key, cells []byte }
		var want []row
		for i := range 30_000 {
			r := row{
				textKey(strings.Repeat("x\x00", random.IntN(3)*30) + strconv.Itoa(random.IntN(3000))),
				fmt.Appendf(nil, "%-500d", i),
			}
			if i%5000 == 0 {
				r.cells = bytes.Repeat(r.cells, 1000)
			}
			if seed%2 == 1 && i >= 15_000 { // These come in order, and so need no index.
				r.key = textKey(fmt.Sprint("y", i))
			}
			want = append(want, r)
			if err := s.Add(r.key, r.cells); err != nil {
				t.Fatal(err)
			}
		}
		slices.SortStableFunc(want, func(a, b row) int { return bytes.Compare(a.key, b.key) })
		if err := s.Finish(); err != nil {
			t.Fatal(err)
		}
		var previous Record
		seen := 0
		err := s.Each(func(r Record) error {
			if !bytes.Equal(r.Key(), want[seen].key) || !bytes.Equal(r.Cells(), want[seen].cells) {
				return fmt.Errorf("record %d is out of order", seen)
			}
			if seen > 0 && !bytes.Equal(previous.Cells(), want[seen-1].cells) {
				return fmt.Errorf("record %d overwrote the one before it", seen)
			}
			previous = r
			seen++
			return nil
		})
		if err != nil || seen != len(want) {
			t.Fatalf("budget %d: read %d of %d records: %v", limit, seen, len(want), err)
		}
		seen = 0
		bounds := Partition(3, s)
		for i := range bounds[1:] {
			err := JoinPart(t.Context(), []*Sorter{s}, bounds[i], bounds[i+1], func(_ []byte, groups []Group) error {
				for cells := range groups[0].Rows() {
					seen++
					if !bytes.Equal(cells, want[seen-1].cells) {
						return fmt.Errorf("part %d gives record %d out of order", i, seen)
					}
				}
				return nil
			})
			if err != nil {
				t.Fatalf("budget %d: %v", limit, err)
			}
		}
		if seen != len(want) || limit >= 1<<20 && len(bounds) != 4 {
			t.Errorf("budget %d: %d parts hold %d of %d records", limit, len(bounds)-1, seen, len(want))
		}
		s.Reset()
		if left, _ := os.ReadDir(dir); len(left) > 0 || budget.used.Load() != 0 {
			t.Errorf("budget %d: %d files and %d bytes are left", limit, len(left), budget.used.Load())
		}
	}
}

func TestJoinEndsWhenASpillFileIsCutShort(t *testing.T) {
	s := (&Memory{limit: 1 << 30, tempDir: t.TempDir()}).NewSorter()
	defer s.Reset()
	for i := range 20_000 {
		if err := s.Add(textKey(strconv.Itoa(i)), nil); err != nil {
			t.Fatal(err)
		}
	}
	if err := s.Spill(); err != nil {
		t.Fatal(err)
	}
	if err := s.spill.file.Truncate(s.spill.size / 2); err != nil {
		t.Fatal(err)
	}
	err := Join(context.Background(), []Stream{s.Stream()}, func([]byte, []Group) error { return nil })
	if err == nil || !strings.Contains(err.Error(), "read spilled rows") {
		t.Errorf("got %v, want a read error", err)
	}
}
