package diff

import (
	"bytes"
	"context"
	"slices"

	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/pattern"
	"github.com/reconcile/reconcile/reconcile/option"
	"github.com/reconcile/reconcile/reconcile/value"
)

// keyList collects keys to store, for as long as they fit.
type keyList struct {
	keys []value.Cells
	// room is the number of bytes left. It is negative once a key has not fitted.
	room int
}

// add takes a key, unless it is the same as the one before.
func (l *keyList) add(key value.Cells) {
	if l.room < 0 || len(l.keys) > 0 && bytes.Equal(key, l.keys[len(l.keys)-1]) {
		return
	}
	l.room -= len(key)
	if l.room >= 0 {
		l.keys = append(l.keys, key)
	}
}

func (l *keyList) complete() bool { return l.room >= 0 }

// eachKey visits the key cells of the findings in a sorter that have one of some statuses. The caller may keep them.
func (c *Comparison) eachKey(s *extsort.Sorter, kinds drift.Kind, visit func(key value.Cells) error) error {
	return EachRow(s, func(f *Row) error {
		if f.Status&kinds == 0 {
			return nil
		}
		return visit(f.AnyRow().Pick(nil, c.columns.Key))
	})
}

// candidates is the keys that are to be compared. Each is held as a finding whose row has only its key cells.
type candidates struct {
	columns *mapping.Mapping
	sorter  *extsort.Sorter

	values       []value.Value
	key, encoded []byte
}

func (c *Comparison) newCandidates() *candidates {
	values := make([]value.Value, len(c.columns.Columns))
	return &candidates{columns: c.columns, sorter: c.env.Memory.NewSorter(), values: values}
}

func (k *candidates) add(key value.Cells) error {
	for i, cell := range key.All() {
		k.values[k.columns.Key[i]] = cell
	}
	row := value.Row(k.values...)
	k.key = k.columns.AppendKey(k.key[:0], row)
	f := Row{Key: k.key, Status: drift.Missing, Rows: [2]value.Cells{mapping.Source: row}}
	return f.AddTo(k.sorter, &k.encoded)
}

func (k *candidates) addAll(keys []value.Cells) error {
	for _, key := range keys {
		if err := k.add(key); err != nil {
			return err
		}
	}
	return nil
}

// compareCandidates looks the candidates up on both sides, and has a differ compare them.
func (c *Comparison) compareCandidates(ctx context.Context, k *candidates, d *differ) error {
	if err := k.sorter.Finish(); err != nil || k.sorter.Len() == 0 {
		return err
	}
	rows, err := c.readByKey(ctx, KeysOf(k.sorter, k.sorter.Len()), mapping.OnBothSides)
	defer resetAll(rows)
	if err != nil {
		return err
	}
	d.walk.Begin([]pattern.Interval{{}}) // Other keys may lie anywhere between these.
	streams := []extsort.Stream{k.sorter.Stream(), rows[mapping.Source].Stream(), rows[mapping.Target].Stream()}
	return extsort.Join(ctx, streams, func(key []byte, groups []extsort.Group) error {
		if !groups[0].Present() {
			return nil
		}
		return d.compareKey(ctx, key, &groups[1], &groups[2])
	})
}

// maxCandidates is the number of keys past which reading every row costs less than looking them up.
func (c *Comparison) maxCandidates() int64 {
	const always, share = 20_000, 10
	rows := max(c.columns.Sides[mapping.Source].Schema.Rows, c.columns.Sides[mapping.Target].Schema.Rows)
	return max(always, rows/share)
}

// ReadKeysOf takes the place of [Comparison.Read]. It compares the whole rows of the keys that a comparison of the same
// pair's keys alone has found to have one of some statuses. It reads a file whole, since that gives its columns
// their types.
func (c *Comparison) ReadKeysOf(ctx context.Context, keys *Comparison, kinds drift.Kind) error {
	if !c.hasNoFile() {
		return c.Read(ctx)
	}
	c.startFindings()
	k, d := c.newCandidates(), c.newDiffer(c.findings)
	defer k.sorter.Reset()
	err := keys.eachKey(keys.Differences(), kinds, k.add)
	if err == nil {
		err = c.compareCandidates(ctx, k, d)
	}
	d.close()
	if err != nil {
		return err
	}
	return c.findings.finish()
}

// readsIndexAlone reports whether a plan hashes nothing but one index of each side, which no other strategy can beat.
func (c *Comparison) readsIndexAlone(plan readPlan) bool {
	return c.comparesKeysOnly() && plan.strategy == option.Ranges && plan.chunking.Digests && c.window == nil &&
		!slices.ContainsFunc(c.columns.Sides, func(s *mapping.Side) bool {
			return s.Selection.Where != "" || len(s.Schema.Descendants) > 0
		})
}
