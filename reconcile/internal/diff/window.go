package diff

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/value"
)

// window is the plan for Options.Since. The first reading takes each side's recent
// rows, and the recheck then reads all the rows of the keys that those did not prove equal.
type window struct {
	cutoff time.Time
	// selections are those of the first reading.
	selections [2]dataset.Selection
	// whole marks a side that cannot select its recent rows, as a file cannot. It is read whole,
	// and position is where the mapping has the time by which its rows are told apart, or -1.
	whole    [2]bool
	position int
	// everyKey is set where equal recent rows do not prove a key equal, since it may have old rows as well.
	everyKey bool
	// targetRows counts the target's rows in the first reading.
	targetRows int64
}

// firstSelection is what the first reading takes from a side.
func (c *Comparison) firstSelection(n int) dataset.Selection {
	if c.window != nil {
		return c.window.selections[n]
	}
	return c.columns.Sides[n].Selection
}

// planWindow restricts the first reading to recent rows.
// With OneOfMany, a table without the column is compared in full.
func (c *Comparison) planWindow(ctx context.Context) error {
	since, columns := c.options.Since, c.columns
	if since == nil || len(columns.Columns) == 0 {
		return nil
	}
	name, at, err := columns.FindAny("since", since.Column)
	if err != nil && c.options.OneOfMany {
		return nil
	}
	if err != nil {
		return err
	}
	cutoff, err := c.cutoff(ctx)
	if err != nil {
		return fmt.Errorf("since: %w", err)
	}
	w := &window{cutoff: cutoff, position: slices.Index(columns.Names(), name)}
	for n, s := range columns.Sides {
		_, zoned := s.Dataset.(dataset.Zoned)
		w.selections[n], w.whole[n] = s.Selection, !zoned
		switch {
		case s.HasNoColumns():
		case at[n] < 0:
			c.description.Warnings = append(c.description.Warnings, fmt.Sprintf(
				"the %s has no column %q, so only the %s's rows select keys", mapping.SideNames[n], name,
				mapping.SideNames[1-n]))
			if zoned {
				w.selections[n].Where = "1 = 0"
			}
		case zoned:
			w.selections[n].Since = &dataset.Window{Column: s.Schema.Columns[at[n]].Name, Cutoff: cutoff}
			w.everyKey = w.everyKey || !s.UniqueKey() || s.Schema.Overlapping || columns.FoldsKey()
		case w.position < 0:
			return fmt.Errorf("since: column %q of %s must be among the columns that are compared", name, s.Dataset)
		}
	}
	w.everyKey = w.everyKey || w.whole[mapping.Source] && w.whole[mapping.Target]
	c.window, c.description.Since = w, &dataset.Window{Column: name, Cutoff: cutoff}
	return c.alignCutoffs(ctx)
}

// alignCutoffs moves a side's cutoff back where its clock is ahead of the other's. Times without a zone are compared
// as they are spelt, so one spelling must be recent on both sides or on neither.
func (c *Comparison) alignCutoffs(ctx context.Context) error {
	if c.window.position < 0 {
		return nil // The times are not compared.
	}
	var offsets [2]time.Duration
	for n, sel := range c.window.selections {
		side := c.columns.Sides[n]
		if side.HasNoColumns() || sel.Since == nil && !c.window.whole[n] {
			return nil // Only the other side has times.
		}
		clock, ok := side.Dataset.(dataset.LocalClock)
		if !ok {
			continue
		}
		offset, err := work.Retry(ctx, func() (time.Duration, error) { return clock.CutoffOffset(ctx, *sel.Since) })
		if err != nil {
			return fmt.Errorf("since: %w", err)
		}
		offsets[n] = offset
	}
	for n, sel := range c.window.selections {
		if sel.Since != nil {
			sel.Since.Cutoff = sel.Since.Cutoff.Add(slices.Min(offsets[:]) - offsets[n])
		}
	}
	return nil
}

// cutoff returns the instant that Options.Since names, in whole seconds, which every engine can compare with.
func (c *Comparison) cutoff(ctx context.Context) (time.Time, error) {
	cutoff := c.options.Since.Cutoff.UTC().Truncate(time.Second)
	for _, s := range c.columns.Sides {
		if zoned, ok := s.Dataset.(dataset.Zoned); ok && c.options.Since.Local && !s.HasNoColumns() {
			return work.Retry(ctx, func() (time.Time, error) { return zoned.Instant(ctx, cutoff) })
		}
	}
	return cutoff, nil
}

// compareFilteredOut compares the keys of the source's recent rows that are outside its filter. An edit such as a soft
// delete may have taken them out of it, while the target's rows are old.
func (c *Comparison) compareFilteredOut(ctx context.Context) error {
	source := c.columns.Sides[mapping.Source]
	sel := c.firstSelection(mapping.Source)
	if sel.Since == nil || sel.Where == "" || len(sel.Key) == 0 || c.description.Schema.Absent != "" {
		return nil
	}
	sel.Columns, sel.Key = namesAt(source, c.columns.Key), nil
	sel.Where = "CASE WHEN " + dataset.Operand(sel.Where) + " THEN 1 ELSE 0 END = 0"
	k := c.newCandidates()
	defer k.sorter.Reset()
	if err := work.RetryCall(ctx, func() error { return source.Dataset.Scan(ctx, sel, k.add) }); err != nil {
		return fmt.Errorf("source: %w", err)
	}
	d := c.newDiffer(c.findings)
	defer d.close()
	return c.compareCandidates(ctx, k, d) // The recheck counts a key once, even if the first reading had it too.
}

// dropOldKeys removes the findings that stem only from old rows of a side that was read whole.
func (c *Comparison) dropOldKeys(ctx context.Context) error {
	if c.window == nil || c.window.whole == [2]bool{} {
		return nil
	}
	all := c.findings.differences
	defer all.Reset()
	c.findings.differences = c.env.Memory.NewSorter()
	err := extsort.Join(ctx, []extsort.Stream{all.Stream()}, func(key []byte, groups []extsort.Group) error {
		for encoded := range groups[0].Rows() {
			if f := DecodeRow(key, encoded); c.window.recent(f, mapping.Source) || c.window.recent(f, mapping.Target) {
				return c.findings.differences.Add(key, encoded) // The recheck needs only the key.
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return c.findings.differences.Finish()
}

// recent reports whether a finding has a recent row on a side. A value that is no time counts as recent.
func (w *window) recent(f Row, n int) bool {
	if f.Rows[n] == nil || !w.whole[n] {
		return f.Rows[n] != nil
	}
	if w.position < 0 || f.Rows[n].At(w.position).Kind == value.Null {
		return false
	}
	at, kind := value.ParseTime(f.Rows[n].At(w.position).Bytes)
	if kind == value.Date {
		return at.AddDate(0, 0, 1).After(w.cutoff)
	}
	return kind == value.Null || !at.Before(w.cutoff)
}
