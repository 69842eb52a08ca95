package reconcile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"iter"
	"sync"

	"github.com/reconcile/reconcile/reconcile/value"
)

// finding is a row or a pair of rows with its status.
type finding struct {
	key    []byte
	status Drift
	// repeated is set when the key has more than one row on a side.
	repeated bool
	// earlier counts, where whole rows are matched, the copies that come before this missing one.
	earlier int64
	// rows is nil for the side that lacks the row.
	rows [2]value.Cells
}

// appendTo encodes all but the key, to serve as a record's cells.
func (f *finding) appendTo(dst []byte) []byte {
	var repeated byte
	if f.repeated {
		repeated = 1
	}
	dst = binary.AppendUvarint(append(dst, byte(f.status), repeated), uint64(f.earlier))
	dst = binary.AppendUvarint(dst, uint64(len(f.rows[source])))
	return append(append(dst, f.rows[source]...), f.rows[target]...)
}

func decodeFinding(key, encoded []byte) (f finding) {
	f.decode(key, encoded)
	return f
}

func (f *finding) decode(key, encoded []byte) {
	f.key, f.status, f.repeated, f.rows = key, Drift(encoded[0]), encoded[1] == 1, [2]value.Cells{}
	earlier, skip := binary.Uvarint(encoded[2:])
	size, width := binary.Uvarint(encoded[2+skip:])
	rows := encoded[2+skip+width:]
	f.earlier = int64(earlier)
	if f.status != Extra {
		f.rows[source] = rows[:size:size]
	}
	if f.status != Missing {
		f.rows[target] = rows[size:]
	}
}

func (r record) finding() finding { return decodeFinding(r.key(), r.cells()) }

// tally keeps the keys that agree apart from those that differ, since a recheck counts the latter afresh.
type tally struct {
	agreed, drifted Counts
	// columns counts the changed rows by column.
	columns []int64
}

func (t *tally) agree(rows int64) {
	t.agreed.Source += rows
	t.agreed.Target += rows
	t.agreed.Equal += rows
}

// findings is the spool of a pair: its counts, and the rows that are to be listed, read again or written.
type findings struct {
	// kinds is the statuses that are kept, and limit how many of the first keys matter, or 0 for all.
	kinds Drift
	limit int
	// everyKey is set where equal rows are to be read again too, and so are kept among the differences.
	everyKey bool

	mu sync.Mutex
	tally
	differences, equals *sorter
	// cutoff is a key from which on nothing is within the limit.
	cutoff  []byte
	encoded []byte
}

// newFindings keeps every difference if they are to be read again or written, and else only the rows to list.
func (c *comparison) newFindings(rechecked bool) *findings {
	f := &findings{
		kinds: c.listed(), limit: c.pair.Limit, tally: tally{columns: make([]int64, len(c.layout.columns))},
		differences: c.env.memory.newSorter(), equals: c.env.memory.newSorter(),
	}
	if rechecked || c.pair.Write != nil {
		f.kinds, f.limit = f.kinds|Missing|Extra|Changed, 0
	}
	if rechecked && c.window != nil && c.window.everyKey {
		f.kinds, f.everyKey = f.kinds|Equal, true
	}
	return f
}

// listed returns the statuses of the rows to list.
func (c *comparison) listed() Drift {
	if c.pair.Limit < 0 {
		return 0
	}
	return cmp.Or(c.pair.Which, Missing|Extra|Changed)
}

func (f *findings) add(found finding) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.cutoff != nil && bytes.Compare(found.key, f.cutoff) > 0 {
		return nil
	}
	spool := f.differences
	if found.status == Equal && !f.everyKey {
		spool = f.equals
	}
	f.encoded = found.appendTo(f.encoded[:0])
	if err := spool.add(found.key, f.encoded); err != nil || f.limit <= 0 || spool.count < 2*int64(f.limit)+256 {
		return err
	}
	return f.prune(spool)
}

// errEnough stops a reading that has all it wants.
var errEnough = errors.New("enough rows")

// prune drops all but the first records of a spool, as many as the limit.
func (f *findings) prune(spool *sorter) error {
	all := *spool
	defer all.reset()
	*spool = sorter{memory: all.memory}
	if err := all.finish(); err != nil {
		return err
	}
	err := all.each(func(r record) error {
		if spool.count < int64(f.limit) {
			return spool.addRecord(r)
		}
		f.cutoff = bytes.Clone(r.key())
		return errEnough
	})
	if errors.Is(err, errEnough) {
		return nil
	}
	return err
}

func (f *findings) count(t tally) {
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
func (f *findings) finish() error {
	for _, spool := range []*sorter{f.differences, f.equals} {
		finish := spool.finish
		if spool.memory.used.Load() > spool.memory.limit/2 {
			finish = spool.park
		}
		if err := finish(); err != nil {
			return err
		}
	}
	return nil
}

func (f *findings) release() {
	f.differences.reset()
	f.equals.reset()
}

// listing yields the findings as [PairResult.Rows] promises.
func (c *comparison) listing() iter.Seq2[Finding, error] {
	return func(yield func(Finding, error) bool) {
		if c.listed() == 0 {
			return
		}
		var (
			judge   = comparer{layout: c.layout}
			hidden  [2]value.Cells
			changed []int
			listed  int
		)
		err := drain(mergeStreams([]stream{c.found.equals.stream(), c.found.differences.stream()}), func(r record) error {
			f := r.finding()
			if c.listed()&f.status == 0 {
				return nil
			}
			if changed = changed[:0]; f.status == Changed {
				changed = judge.changed(changed, f.rows[source], f.rows[target])
			}
			for n, cells := range f.rows {
				f.rows[n] = c.layout.hide(&hidden[n], cells)
			}
			if listed++; !yield(Finding{f.status, f.rows[source], f.rows[target], changed}, nil) || listed == c.pair.Limit {
				return errEnough
			}
			return nil
		})
		if err != nil && !errors.Is(err, errEnough) {
			yield(Finding{}, err)
		}
	}
}
