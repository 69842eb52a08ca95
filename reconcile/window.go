package reconcile

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/reconcile/reconcile/reconcile/value"
)

// window is the plan for [Pair.Since]. The first reading takes each side's recent
// rows, and the recheck then reads all the rows of the keys that those did not settle.
type window struct {
	cutoff time.Time
	// selections are those of the first reading.
	selections [2]Selection
	// whole marks a side that cannot select its recent rows, as a file cannot. It is read whole,
	// and position is where the layout has the time by which its rows are told apart, or -1.
	whole    [2]bool
	position int
	// everyKey is set where equal recent rows do not settle a key, since it may have old rows as well.
	everyKey bool
	// targetRows counts the target's rows in the first reading.
	targetRows int64
}

// firstSelection is what the first reading takes from a side.
func (c *comparison) firstSelection(n int) Selection {
	if c.window != nil {
		return c.window.selections[n]
	}
	return c.layout.sides[n].selection
}

// planWindow leaves a table of a whole database that lacks the column to be compared in full.
func (c *comparison) planWindow(ctx context.Context) error {
	since, l := c.pair.Since, c.layout
	if since == nil || len(l.columns) == 0 {
		return nil
	}
	all := &layout{sides: l.sides, columns: matchColumns(l.sides)}
	positions, glob, _ := all.find("since", since.Column, true) // A lenient search does not fail.
	if glob && c.pair.OneOfMany {
		return nil
	}
	if glob {
		return unknownColumn("since", since.Column, all.names())
	}
	column := all.columns[positions[len(positions)-1]]
	cutoff, err := c.cutoff(ctx)
	if err != nil {
		return fmt.Errorf("since: %w", err)
	}
	w := &window{cutoff: cutoff, position: slices.Index(l.names(), column.name)}
	for n, s := range l.sides {
		_, zoned := s.Dataset.(Zoned)
		w.selections[n], w.whole[n] = s.selection, !zoned
		switch {
		case s.hollow():
		case column.at[n] < 0:
			c.result.Warnings = append(c.result.Warnings, fmt.Sprintf(
				"the %s has no column %q, so only the %s's rows select keys", sideNames[n], column.name, sideNames[1-n]))
			if zoned {
				w.selections[n].Where = "1 = 0"
			}
		case zoned:
			w.selections[n].Since = &Window{Column: s.schema.Columns[column.at[n]].Name, Cutoff: cutoff}
			w.everyKey = w.everyKey || !uniqueKey(s) || l.looseKey()
		case w.position < 0:
			return fmt.Errorf("since: column %q of %s must be among the columns that are compared", column.name, s.Dataset)
		}
	}
	w.everyKey = w.everyKey || w.whole[source] && w.whole[target]
	c.window, c.result.Since = w, &Window{Column: column.name, Cutoff: cutoff}
	return nil
}

// cutoff returns the instant that [Pair.Since] names, in whole seconds, which every engine can compare with.
func (c *comparison) cutoff(ctx context.Context) (time.Time, error) {
	cutoff := c.pair.Since.Cutoff.UTC().Truncate(time.Second)
	for _, s := range c.layout.sides {
		if zoned, ok := s.Dataset.(Zoned); ok && c.pair.Since.Local && !s.hollow() {
			return retry(ctx, func() (time.Time, error) { return zoned.Instant(ctx, cutoff) })
		}
	}
	return cutoff, nil
}

// uniqueKey reports whether an index keeps a side from having two rows of one key.
func uniqueKey(s *side) bool {
	key := map[string]bool{}
	for _, i := range s.selection.Key {
		key[s.columns[i].Name] = !s.columns[i].Nullable
	}
	return !s.schema.Inherited && slices.ContainsFunc(s.schema.Indexes, func(index Index) bool {
		return index.Unique && !slices.ContainsFunc(index.Columns, func(name string) bool { return !key[name] })
	})
}

// dropOldKeys removes the findings that stem only from old rows of a side that was read whole.
func (c *comparison) dropOldKeys(ctx context.Context) error {
	if c.window == nil || c.window.whole == [2]bool{} {
		return nil
	}
	all := c.found.differences
	defer all.reset()
	c.found.differences = c.env.memory.newSorter()
	err := join(ctx, []stream{all.stream()}, func(key []byte, groups []group) error {
		for encoded := range groups[0].rows() {
			if f := decodeFinding(key, encoded); c.window.recent(f, source) || c.window.recent(f, target) {
				return c.found.differences.add(key, encoded) // The recheck needs only the key.
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return c.found.differences.finish()
}

// recent reports whether a finding has a recent row on a side. A value that is no time counts as recent.
func (w *window) recent(f finding, n int) bool {
	if f.rows[n] == nil || !w.whole[n] {
		return f.rows[n] != nil
	}
	if w.position < 0 || f.rows[n].At(w.position).Kind == value.Null {
		return false
	}
	at, kind := value.ParseTime(f.rows[n].At(w.position).Bytes)
	if kind == value.Date {
		return at.AddDate(0, 0, 1).After(w.cutoff)
	}
	return kind == value.Null || !at.Before(w.cutoff)
}
