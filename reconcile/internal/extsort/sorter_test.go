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

type row struct{ key, cells []byte }

// randomRows returns rows with long keys that repeat, and a few very large cells. Rows from sortedFrom on are in order.
func randomRows(random *rand.Rand, count, sortedFrom int) []row {
	rows := make([]row, count)
	for i := range rows {
		r := &rows[i]
		r.key = textKey(strings.Repeat("x\x00", random.IntN(3)*30) + strconv.Itoa(random.IntN(3000)))
		r.cells = fmt.Appendf(nil, "%-500d", i)
		if i%5000 == 0 {
			r.cells = bytes.Repeat(r.cells, 1000)
		}
		if i >= sortedFrom {
			r.key = textKey(fmt.Sprint("y", i))
		}
	}
	return rows
}

// checkStream checks that a sorter gives the wanted rows, and that each stays valid while the next is read.
func checkStream(t *testing.T, s *Sorter, want []row) {
	t.Helper()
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
		t.Fatalf("read %d of %d records: %v", seen, len(want), err)
	}
}

// checkParts checks that the parts between some bounds, joined one after another, give the wanted rows.
func checkParts(t *testing.T, s *Sorter, bounds [][]byte, want []row) {
	t.Helper()
	seen := 0
	for i := range bounds[1:] {
		err := JoinPart(t.Context(), []*Sorter{s}, bounds[i], bounds[i+1], func(_ []byte, groups []Group) error {
			for cells := range groups[0].Rows() {
				if !bytes.Equal(cells, want[seen].cells) {
					return fmt.Errorf("part %d gives record %d out of order", i, seen)
				}
				seen++
			}
			return nil
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	if seen != len(want) {
		t.Errorf("%d parts hold %d of %d records", len(bounds)-1, seen, len(want))
	}
}

func TestSorterIsStableUnderAnyBudget(t *testing.T) {
	const count = 30_000
	for seed, limit := range []int64{1, 50 << 10, 1 << 20, 1 << 20, 1 << 30} {
		t.Run(fmt.Sprint("budget ", limit), func(t *testing.T) {
			sortedFrom := count
			if seed%2 == 1 { // Rows that come in order are spilled without being sorted.
				sortedFrom = count / 2
			}
			rows := randomRows(rand.New(rand.NewPCG(uint64(seed), 0)), count, sortedFrom)
			budget := &Memory{limit: limit, tempDir: t.TempDir()}
			s := budget.NewSorter()
			for _, r := range rows {
				if err := s.Add(r.key, r.cells); err != nil {
					t.Fatal(err)
				}
			}
			if err := s.Finish(); err != nil {
				t.Fatal(err)
			}
			slices.SortStableFunc(rows, func(a, b row) int { return bytes.Compare(a.key, b.key) })
			checkStream(t, s, rows)
			bounds := Partition(3, s)
			if limit >= 1<<20 && len(bounds) != 4 {
				t.Errorf("got %d parts, want 3", len(bounds)-1)
			}
			checkParts(t, s, bounds, rows)
			s.Reset()
			left, _ := os.ReadDir(budget.tempDir)
			if len(left) > 0 || budget.Used() != 0 {
				t.Errorf("%d files and %d bytes are left", len(left), budget.Used())
			}
		})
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

func TestLargeRowsStayOnDisk(t *testing.T) {
	budget := &Memory{limit: 4 << 20, tempDir: t.TempDir()}
	s, part := budget.NewSorter(), bytes.Repeat([]byte("x"), 1<<19)
	defer s.Reset()
	for i := range 20 {
		if err := s.AddParts(textKey(strconv.Itoa(i/2)), part, part); err != nil {
			t.Fatal(err)
		}
	}
	if err := s.Finish(); err != nil || budget.Used() > 1<<19 || s.Size() < 20<<20 {
		t.Fatalf("%d bytes of %d are in memory: %v", budget.Used(), s.Size(), err)
	}
	if err := s.large.file.Truncate(s.large.size - 1); err != nil {
		t.Fatal(err)
	}
	var rows int64
	err := Join(t.Context(), []Stream{s.Stream()}, func(_ []byte, groups []Group) error {
		rows += groups[0].Count()
		return nil
	})
	if rows != 19 || err == nil || !strings.Contains(err.Error(), "read spilled rows") {
		t.Errorf("got %d rows and %v, want a read error at the last", rows, err)
	}
}

func TestMergedLargeRowsComeFromTheirOwnFiles(t *testing.T) {
	budget := &Memory{limit: 1 << 20, tempDir: t.TempDir()}
	var streams []Stream
	for _, keys := range []string{"ad", "bc"} {
		s := budget.NewSorter()
		defer s.Reset()
		for _, key := range strings.Split(keys, "") {
			if err := s.Add(textKey(key), bytes.Repeat([]byte(key), 1<<19)); err != nil {
				t.Fatal(err)
			}
		}
		if err := s.Finish(); err != nil {
			t.Fatal(err)
		}
		streams = append(streams, s.Stream())
	}
	var got []byte
	err := Join(t.Context(), []Stream{MergeStreams(streams)}, func(_ []byte, groups []Group) error {
		got = append(got, slices.Compact(groups[0].First())...)
		return nil
	})
	if string(got) != "abcd" || err != nil {
		t.Errorf("got rows of %q, and %v", got, err)
	}
}
