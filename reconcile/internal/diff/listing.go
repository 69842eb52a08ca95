package diff

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"iter"
	"math/bits"
	"slices"

	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Outcomes says what a repair has made of the findings of one status.
type Outcomes struct {
	Status drift.Kind
	// Usual is the outcome of every finding that is not among the exceptions.
	Usual drift.Outcome
	// Exceptions is nil, or a finished sorter with a record for each other finding, under its key. The first two
	// cells are its outcome and the reason.
	Exceptions *extsort.Sorter
}

// SetOutcomes has the listed rows say what became of them. The findings then own the sorters.
func (c *Comparison) SetOutcomes(outcomes []Outcomes) { c.findings.outcomes = outcomes }

// Rows yields the first findings that are to be listed, in key order and with masked values hidden.
func (c *Comparison) Rows() iter.Seq2[drift.Finding, error] {
	return func(yield func(drift.Finding, error) bool) {
		c.list(c.options.Limit, func(int) bool { return true }, yield)
	}
}

// Sample is [Comparison.Rows] with a limit of its own, within which it takes some rows of every class.
func (c *Comparison) Sample(limit int) iter.Seq2[drift.Finding, error] {
	if limit <= 0 || 0 < c.options.Limit && c.options.Limit < limit {
		limit = c.options.Limit
	}
	var (
		chosen []int
		err    error
	)
	return func(yield func(drift.Finding, error) bool) {
		if limit <= 0 || c.findings.len() <= int64(limit) {
			c.Rows()(yield)
			return
		}
		if chosen == nil {
			chosen, err = c.choose(limit)
		}
		if err != nil {
			yield(drift.Finding{}, err)
		} else if len(chosen) > 0 {
			c.list(len(chosen), func(index int) bool {
				_, found := slices.BinarySearch(chosen, index)
				return found
			}, yield)
		}
	}
}

// A class is the rows of one kind or, among the changed rows, those in which one column differs. A changed row can be
// in several. The classes of the kinds are numbered first.
const kindClasses = 8

func appendClasses(dst []int, f *Row, changed []int) []int {
	if kind := f.kind(); kind != drift.Changed {
		return append(dst, bits.TrailingZeros8(uint8(kind)))
	}
	for _, position := range changed {
		dst = append(dst, kindClasses+position)
	}
	return dst
}

// keptRows counts the rows of each class that one goroutine has given to the findings. That spares most rows past the
// limit the wait for the findings' lock.
type keptRows struct {
	counts, classes []int
	greatestKey     []byte
}

// isPast reports whether so many rows with lesser keys were kept that this one cannot be listed. If not, it counts it.
func (k *keptRows) isPast(limit int, f *Row, changed []int) bool {
	if limit <= 0 {
		return false
	}
	k.classes = appendClasses(k.classes[:0], f, changed)
	full := true
	for _, class := range k.classes {
		full = full && class < len(k.counts) && k.counts[class] >= limit
	}
	later := bytes.Compare(f.Key, k.greatestKey) > 0
	if full {
		return later
	}
	for _, class := range k.classes {
		k.counts = append(k.counts, make([]int, max(class+1-len(k.counts), 0))...)
		k.counts[class]++
	}
	if later {
		k.greatestKey = append(k.greatestKey[:0], f.Key...)
	}
	return false
}

// choose returns, in ascending order, the indexes of the rows to list: the first of each class and outcome, then the
// second of each, and so on.
func (c *Comparison) choose(limit int) ([]int, error) {
	type candidate struct{ rank, index int }
	var (
		comparer         = mapping.NewComparer(c.columns)
		seen             = map[drift.Outcome][]int{}
		candidates       []candidate
		changed, classes []int
	)
	err := c.eachOfKinds(c.listed(), func(index int, f *Row, outcome drift.Outcome, _ []byte) error {
		counts := seen[outcome]
		if counts == nil {
			counts = make([]int, kindClasses+len(c.columns.Columns))
			seen[outcome] = counts
		}
		changed = f.Changed(changed[:0], &comparer)
		classes = appendClasses(classes[:0], f, changed)
		place := limit
		for _, class := range classes {
			place = min(place, counts[class])
			counts[class]++
		}
		if place == limit {
			return nil
		}
		// Where there are more columns than room, the other kinds still get a row.
		rank := 2 * place
		if f.Status == drift.Changed {
			rank++
		}
		candidates = append(candidates, candidate{rank, index})
		return nil
	})
	slices.SortStableFunc(candidates, func(a, b candidate) int { return cmp.Compare(a.rank, b.rank) })
	chosen := make([]int, min(limit, len(candidates)))
	for i := range chosen {
		chosen[i] = candidates[i].index
	}
	slices.Sort(chosen)
	return chosen, err
}

// list yields the findings whose index is wanted, up to a limit unless that is 0.
func (c *Comparison) list(limit int, wanted func(index int) bool, yield func(drift.Finding, error) bool) {
	var (
		comparer = mapping.NewComparer(c.columns)
		masked   [2]value.Cells
		changed  []int
		listed   int
	)
	err := c.eachOfKinds(c.listed(), func(index int, f *Row, outcome drift.Outcome, reason []byte) error {
		if !wanted(index) {
			return nil
		}
		listed++
		changed = f.Changed(changed[:0], &comparer)
		finding := drift.Finding{
			Status: f.Status, InFlight: f.InFlight, Changed: changed, Outcome: outcome, Reason: string(reason),
			Repeated: f.Repeated,
			Source:   c.columns.Mask(&masked[mapping.Source], f.Rows[mapping.Source]),
			Target:   c.columns.Mask(&masked[mapping.Target], f.Rows[mapping.Target]),
		}
		if !yield(finding, nil) || listed == limit {
			return work.ErrStop
		}
		return nil
	})
	if err != nil && !errors.Is(err, work.ErrStop) {
		yield(drift.Finding{}, err)
	}
}

// eachOfKinds visits the findings of some kinds in key order, each with its index among them.
func (c *Comparison) eachOfKinds(
	kinds drift.Kind, visit func(index int, f *Row, outcome drift.Outcome, reason []byte) error,
) error {
	outcomes := c.findings.outcomes
	if kinds == 0 {
		return nil
	}
	var rows []extsort.Stream
	for _, sorter := range c.findings.sorters() {
		rows = append(rows, sorter.Stream())
	}
	streams := []extsort.Stream{extsort.MergeStreams(rows)}
	for _, o := range outcomes {
		streams = append(streams, cmp.Or(o.Exceptions, c.env.Memory.NewSorter()).Stream())
	}
	var f Row
	index := -1
	return extsort.Join(context.Background(), streams, func(key []byte, groups []extsort.Group) error {
		for encoded := range groups[0].Rows() {
			f.Decode(key, encoded)
			if kinds&f.kind() == 0 {
				continue
			}
			index++
			at := slices.IndexFunc(outcomes, func(o Outcomes) bool { return o.Status == f.kind() })
			var err error
			switch {
			case at < 0:
				err = visit(index, &f, "", nil)
			case groups[1+at].Present():
				exception := groups[1+at].First()
				err = visit(index, &f, drift.Outcome(exception.At(0).Bytes), exception.At(1).Bytes)
				groups[1+at].Skip()
			default:
				err = visit(index, &f, outcomes[at].Usual, nil)
			}
			if err != nil {
				return err
			}
			f.Rows = [2]value.Cells{} // Large rows would stay in memory beside the next.
		}
		return nil
	})
}

// kind is what the row is counted as.
func (f *Row) kind() drift.Kind {
	return drift.Finding{Status: f.Status, InFlight: f.InFlight}.Kind()
}
