package diff

import (
	"bytes"
	"cmp"
	"errors"
	"iter"
	"sync"

	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/value"
)

// tally keeps the keys that agree apart from those that differ, since a recheck counts the latter afresh.
type tally struct {
	agreed, drifted drift.Counts
	// columns counts the changed rows by column.
	columns []int64
}

func (t *tally) agree(rows int64) {
	t.agreed.Source += rows
	t.agreed.Target += rows
	t.agreed.Equal += rows
}

// Findings is what a comparison has found: its counts, and the rows that are to be listed, read again or written.
type Findings struct {
	// kinds is the statuses that are kept, and limit how many of the first keys matter, or 0 for all.
	kinds drift.Kind
	limit int
	// everyKey is set where equal rows are to be read again too, and so are kept among the differences.
	everyKey bool

	memory *extsort.Memory

	mu sync.Mutex
	tally
	differences, equals, inFlight *extsort.Sorter
	// firstKeyPastLimit is nil until the findings have been pruned.
	firstKeyPastLimit []byte
	encoded           []byte
}

// differing is the statuses of the rows that differ.
const differing = drift.Missing | drift.Extra | drift.Changed

// newFindings keeps every difference if they are to be read again or written, and else only the rows to list.
func (c *Comparison) newFindings() *Findings {
	memory := c.env.Memory
	f := &Findings{
		kinds: c.listed(), limit: c.options.Limit, tally: tally{columns: make([]int64, len(c.columns.Columns))},
		memory: memory, differences: memory.NewSorter(), equals: memory.NewSorter(), inFlight: memory.NewSorter(),
	}
	if c.rechecks() || c.options.ForWriting {
		f.kinds, f.limit = f.kinds|differing, 0
	}
	if c.window != nil && c.window.everyKey {
		f.kinds, f.everyKey = f.kinds|drift.Equal, true
	}
	return f
}

func (f *Findings) sorters() []*extsort.Sorter {
	return []*extsort.Sorter{f.equals, f.differences, f.inFlight}
}

// listed returns the statuses of the rows to list.
func (c *Comparison) listed() drift.Kind {
	if c.options.Limit < 0 {
		return 0
	}
	return cmp.Or(c.options.Which, differing)
}

func (f *Findings) add(found Row) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.firstKeyPastLimit != nil && bytes.Compare(found.Key, f.firstKeyPastLimit) > 0 {
		return nil
	}
	sorter := &f.differences
	if found.Status == drift.Equal && !f.everyKey {
		sorter = &f.equals
	} else if found.InFlight {
		sorter = &f.inFlight
	}
	if err := found.AddTo(*sorter, &f.encoded); err != nil {
		return err
	}
	if f.limit <= 0 || (*sorter).Len() < 2*int64(f.limit)+256 {
		return nil
	}
	return f.prune(sorter)
}

// prune replaces a sorter by one that has only its first records, as many as the limit.
func (f *Findings) prune(sorter **extsort.Sorter) error {
	all, first := *sorter, f.memory.NewSorter()
	defer all.Reset()
	*sorter = first
	if err := all.Finish(); err != nil {
		return err
	}
	return work.IgnoreStop(all.Each(func(r extsort.Record) error {
		if first.Len() < int64(f.limit) {
			return first.AddRecord(r)
		}
		f.firstKeyPastLimit = bytes.Clone(r.Key())
		return work.ErrStop
	}))
}

func (f *Findings) addTally(t tally) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.agreed.Add(t.agreed)
	f.drifted.Add(t.drifted)
	for i, rows := range t.columns {
		f.columns[i] += rows
	}
}

// finish readies the findings for reading. They wait while other pairs run, so
// they keep their memory only while there is plenty.
func (f *Findings) finish() error {
	for _, sorter := range f.sorters() {
		finish := sorter.Finish
		if f.memory.Used() > f.memory.Limit()/2 {
			finish = sorter.Spill
		}
		if err := finish(); err != nil {
			return err
		}
	}
	return nil
}

// Spill moves the rows from memory to temporary files, unless the whole run holds little.
func (f *Findings) Spill() error {
	const little = 4 << 20
	for _, sorter := range f.sorters() {
		if f.memory.Used() <= little {
			return nil
		}
		if err := sorter.Spill(); err != nil {
			return err
		}
	}
	return nil
}

// Release frees the rows. The counts stay.
func (f *Findings) Release() {
	for _, sorter := range f.sorters() {
		sorter.Reset()
	}
}

// Rows yields the findings that are to be listed, in key order and with masked values hidden.
func (c *Comparison) Rows() iter.Seq2[drift.Finding, error] {
	return func(yield func(drift.Finding, error) bool) {
		if c.listed() == 0 {
			return
		}
		var (
			comparer = mapping.NewComparer(c.columns)
			masked   [2]value.Cells
			changed  []int
			listed   int
		)
		streams := []extsort.Stream{
			c.findings.equals.Stream(), c.findings.differences.Stream(), c.findings.inFlight.Stream(),
		}
		err := extsort.Each(extsort.MergeStreams(streams), func(r extsort.Record) error {
			f := DecodeRow(r.Key(), r.Cells())
			finding := drift.Finding{Status: f.Status, InFlight: f.InFlight}
			if c.listed()&finding.Kind() == 0 {
				return nil
			}
			listed++
			changed = f.Changed(changed[:0], &comparer)
			finding.Source = c.columns.Mask(&masked[mapping.Source], f.Rows[mapping.Source])
			finding.Target = c.columns.Mask(&masked[mapping.Target], f.Rows[mapping.Target])
			finding.Changed = changed
			if !yield(finding, nil) || listed == c.options.Limit {
				return work.ErrStop
			}
			return nil
		})
		if err != nil && !errors.Is(err, work.ErrStop) {
			yield(drift.Finding{}, err)
		}
	}
}
