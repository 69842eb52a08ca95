package diff

import (
	"bytes"
	"cmp"
	"slices"
	"sync"

	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/pattern"
)

// tally keeps the keys that agree apart from those that differ, since a recheck counts the latter afresh.
type tally struct {
	agreed, drifted drift.Counts
	// columns counts the changed rows by column.
	columns []int64
	// values is nil where patterns are to be sought only after the rechecks.
	values *pattern.Values
}

func (t *tally) agree(rows int64) {
	t.agreed.Source += rows
	t.agreed.Target += rows
	t.agreed.Equal += rows
}

// Findings is what a comparison has found: its counts, and the rows that are to be listed, read again or written.
type Findings struct {
	// kinds is the statuses that are kept, and limit how many of the first keys of each class matter, or 0 for all.
	kinds drift.Kind
	limit int
	// everyKey is set where equal rows are to be read again too, and so are kept among the differences.
	everyKey bool

	memory *extsort.Memory

	mu sync.Mutex
	tally
	differences, equals, inFlight *extsort.Sorter
	// accepted holds the rows that have been taken out of the differences. They are never listed.
	accepted *extsort.Sorter
	// values is the sum of the tallies' own.
	values   pattern.Totals
	outcomes []Outcomes

	// pastLimit has, for each class that has been pruned, its first key past the limit.
	pastLimit [][]byte
	// pruned is the most rows that pruning has left in a sorter.
	pruned   int64
	comparer mapping.Comparer
	classes  []int
	encoded  []byte
}

// differing is the statuses of the rows that differ.
const differing = drift.Missing | drift.Extra | drift.Changed

// newFindings keeps every difference if they are to be read again, written or stored, and else only the rows to list.
func (c *Comparison) newFindings() *Findings {
	memory := c.env.Memory
	f := &Findings{
		kinds: c.listed(), limit: c.options.Limit, tally: tally{columns: make([]int64, len(c.columns.Columns))},
		memory: memory, differences: memory.NewSorter(), equals: memory.NewSorter(), inFlight: memory.NewSorter(),
		accepted:  memory.NewSorter(),
		pastLimit: make([][]byte, kindClasses+len(c.columns.Columns)), comparer: mapping.NewComparer(c.columns),
	}
	if c.rechecks() || c.options.ForWriting || c.options.State != nil || c.options.Review != nil || c.sources() != nil {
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

// startFindings drops any findings, for a first reading that starts or starts again.
func (c *Comparison) startFindings() {
	if c.findings != nil {
		c.findings.Release()
	}
	c.findings, c.order = c.newFindings(), pattern.NewOrder(c.columns)
}

// listed returns the statuses of the rows to list.
func (c *Comparison) listed() drift.Kind {
	if c.options.Limit < 0 {
		return 0
	}
	return cmp.Or(c.options.Which, differing)
}

// add keeps a finding, unless it is past the limit. Where there is one, it needs the columns of a changed row.
func (f *Findings) add(found Row, changed ...int) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.limit > 0 {
		f.classes = appendClasses(f.classes[:0], &found, changed)
		if !slices.ContainsFunc(f.classes, func(class int) bool {
			return f.pastLimit[class] == nil || bytes.Compare(found.Key, f.pastLimit[class]) <= 0
		}) {
			return nil
		}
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
	if f.limit <= 0 || (*sorter).Len() < 2*max(int64(f.limit), f.pruned)+256 {
		return nil
	}
	return f.prune(sorter)
}

// prune replaces a sorter by one that has only the first rows of each class, as many as the limit.
func (f *Findings) prune(sorter **extsort.Sorter) error {
	all, first := *sorter, f.memory.NewSorter()
	defer all.Reset()
	*sorter = first
	if err := all.Finish(); err != nil {
		return err
	}
	counts := make([]int, len(f.pastLimit))
	var changed []int
	err := EachRow(all, func(row *Row) error {
		changed = row.Changed(changed[:0], &f.comparer)
		f.classes = appendClasses(f.classes[:0], row, changed)
		keep := false
		for _, class := range f.classes {
			if counts[class] == f.limit {
				f.pastLimit[class] = bytes.Clone(row.Key)
			}
			keep = keep || counts[class] < f.limit
			counts[class]++
		}
		if !keep {
			return nil
		}
		return row.AddTo(first, &f.encoded)
	})
	f.pruned = max(f.pruned, first.Len())
	return err
}

// len is the number of rows that are kept.
func (f *Findings) len() (rows int64) {
	for _, sorter := range f.sorters() {
		rows += sorter.Len()
	}
	return rows
}

// owned returns the sorters of the rows, and those of their outcomes.
func (f *Findings) owned() []*extsort.Sorter {
	sorters := append(f.sorters(), f.accepted)
	for _, o := range f.outcomes {
		if o.Exceptions != nil {
			sorters = append(sorters, o.Exceptions)
		}
	}
	return sorters
}

func (f *Findings) addTally(t tally) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.agreed.Add(t.agreed)
	f.drifted.Add(t.drifted)
	for i, rows := range t.columns {
		f.columns[i] += rows
	}
	if t.values != nil {
		f.values.Add(t.values)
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
	for _, sorter := range f.owned() {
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
	for _, sorter := range f.owned() {
		sorter.Reset()
	}
}
