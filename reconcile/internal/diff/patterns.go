package diff

import (
	"bytes"
	"math"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/load"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/pattern"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Patterns returns what the rows that are drift have in common. Call it once, after the last reading.
func (c *Comparison) Patterns() ([]pattern.Found, error) {
	counts := c.Counts()
	if counts.Changed+counts.Missing+counts.Extra == 0 {
		return nil, nil
	}
	if coverage := c.Coverage(); coverage.Unfinished || coverage.ChangeColumn != "" {
		counts.Equal = math.MaxInt64 / 4 // Nothing may be claimed of all the rows, since not all were compared.
	}
	if c.rechecks() || counts.Accepted > 0 {
		if err := c.observeFindings(counts.Equal); err != nil {
			return nil, err
		}
	}
	matched := counts.Equal + counts.Changed + counts.InFlight + counts.Accepted
	found := c.findings.values.Patterns(matched, c.env.Spelling)
	return append(found, c.order.Patterns(counts, c.env.Spelling)...), nil
}

// observe looks for patterns in a row as it is compared. d.positions has the columns in which it differs.
func (d *differ) observe(f *Row) {
	switch {
	case f.Status == drift.Equal:
		d.walk.Shared(f.Key, 1)
	case d.counts.Source == 0 || d.counts.Target == 0:
		d.walk.OneSided(f.Key, f.Status, f.AnyRow())
	default:
		d.walk.Shared(f.Key, 0)
	}
	if f.Status == drift.Changed && d.tally.values != nil {
		d.tally.values.Add(f.Rows, d.positions)
	}
}

// observeFindings looks for patterns in the findings that have outlasted the rechecks. Of the readings themselves,
// it uses only where they found keys on both sides.
func (c *Comparison) observeFindings(equal int64) error {
	values, walk := pattern.NewValues(c.columns), c.order.NewWalk()
	defer c.findings.values.Add(values)
	defer walk.Close()
	walk.Begin(c.order.Restart(equal))
	comparer := mapping.NewComparer(c.columns)
	var changed []int
	streams := []extsort.Stream{
		c.findings.differences.Stream(), c.findings.inFlight.Stream(), c.findings.accepted.Stream(),
	}
	return extsort.Each(extsort.MergeStreams(streams), func(r extsort.Record) error {
		f := DecodeRow(r.Key(), r.Cells())
		if f.InFlight || f.Accepted || f.Repeated || f.Status == drift.Changed {
			walk.Shared(f.Key, 0)
		} else {
			walk.OneSided(f.Key, f.Status, f.AnyRow())
		}
		if !f.InFlight && !f.Accepted {
			changed = f.Changed(changed[:0], &comparer)
			values.Add(f.Rows, changed)
		}
		return nil
	})
}

// skipRange notes where the rows of a range lie whose digests agree, if the range is one of the join's order too.
func (w *worker) skipRange(chunking dataset.Chunking, keys dataset.Range, rows int64) {
	if !chunking.InValueOrder || rows == 0 {
		return
	}
	sortKey := func(bound value.Cells) (key []byte) {
		for i, v := range bound.All() {
			key = w.columns.Columns[w.columns.Key[i]].Domain().AppendKey(key, v)
		}
		return key
	}
	interval := pattern.Interval{From: sortKey(keys.From), To: sortKey(keys.To)}
	if interval.To == nil || bytes.Compare(interval.From, interval.To) < 0 { // Dates BC run backwards.
		w.walk.Skip(rows, interval)
	}
}

// skipMatches notes where the rows lie that the hash match has left out.
func (w *worker) skipMatches(rows int64, where load.MatchedKeys) {
	if rows == 0 || len(where) == 0 {
		return
	}
	intervals := make([]pattern.Interval, len(where))
	for i, bounds := range where {
		intervals[i] = pattern.Between(bounds[0], bounds[1])
	}
	w.walk.Skip(rows, intervals...)
}
