package repair

import (
	"maps"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/diff"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Bounds on the rows that a [dataset.Writer] is given at once.
const (
	maxGroupBytes = 8 << 20
	maxGroupRows  = 64 << 10
)

// changeGroup is changes that have passed the type check, beside the findings that they repair.
type changeGroup struct {
	changes  []dataset.Change
	findings []diff.Row
	refusals map[int]dataset.Refusal
	// arena holds the bytes of both.
	arena value.Cells
	// script is a buffer for the changes as SQL.
	script []byte
	// borrows is set once the group has a row that was too large to copy. It must then be used up while that is valid.
	borrows bool
}

// newChangeGroup returns an empty group with room for its share of some findings.
func newChangeGroup(findings *extsort.Sorter) *changeGroup {
	rows := min(findings.Len(), maxGroupRows)
	c := &changeGroup{
		refusals: map[int]dataset.Refusal{},
		changes:  make([]dataset.Change, 0, rows),
		findings: make([]diff.Row, 0, rows),
	}
	if meanSize := findings.Size() / max(findings.Len(), 1); meanSize <= maxGroupBytes {
		c.arena = make(value.Cells, 0, min(findings.Size(), maxGroupBytes+extsort.MaxBlock+meanSize))
	}
	return c
}

// add copies a finding into the group, and completes its change with the finding's rows.
func (c *changeGroup) add(change dataset.Change, f diff.Row) {
	f.Key = c.hold(f.Key)
	for side, row := range f.Rows {
		f.Rows[side] = c.hold(row)
	}
	change.Old = f.Rows[mapping.Target]
	if change.New == nil {
		change.New = f.Rows[mapping.Source]
	}
	c.changes, c.findings = append(c.changes, change), append(c.findings, f)
}

func (c *changeGroup) refuse(position int, why dataset.Refusal) { c.refusals[position] = why }

// taken returns the changes that have not been refused.
func (c *changeGroup) taken() (changes []dataset.Change) {
	for i, change := range c.changes {
		if _, refused := c.refusals[i]; !refused {
			changes = append(changes, change)
		}
	}
	return changes
}

// detach returns the changes, which then outlive the group unless it borrows a row.
func (c *changeGroup) detach() []dataset.Change {
	changes := c.changes
	c.changes, c.arena = nil, nil
	return changes
}

func (c *changeGroup) full() bool {
	return c.borrows || len(c.arena) >= maxGroupBytes || len(c.changes) >= maxGroupRows
}

// empty keeps the group's buffers, but no reference to a row.
func (c *changeGroup) empty() {
	clear(c.refusals)
	clear(c.changes)
	clear(c.findings)
	c.changes, c.findings, c.arena, c.borrows = c.changes[:0], c.findings[:0], c.arena[:0], false
}

// hold returns a copy of b in the arena, or b itself if that is larger than a group.
func (c *changeGroup) hold(b []byte) []byte {
	if b == nil || len(b) > maxGroupBytes {
		c.borrows = c.borrows || b != nil
		return b
	}
	c.arena = append(c.arena, b...)
	return c.arena[len(c.arena)-len(b):]
}

// inGroups checks that each finding fits, passes those that do to apply, and notes in counts what became of them all.
func (p *writePass) inGroups(findings *extsort.Sorter, counts *tally, apply func(*changeGroup) error) error {
	c := newChangeGroup(findings)
	flush := func() error {
		if len(c.changes) == 0 {
			return nil
		}
		if err := apply(c); err != nil {
			return err
		}
		return p.countGroup(c, counts)
	}
	checker, last := p.newChecker(), uint32(0)
	err := p.inOrder(findings, func(f *diff.Row, level uint32) error {
		// A row can be seen to have no children only once they are gone.
		if p.operation == dataset.Delete && level != last {
			if err := flush(); err != nil {
				return err
			}
		}
		last = level
		change, err := checker.coerce(&c.arena, f)
		if err != nil {
			return p.reject(counts, *f, dataset.Refusal{Reason: err.Error()})
		}
		c.add(change, *f)
		if c.full() {
			return flush()
		}
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}

// countGroup notes what became of the changes of a group that has been applied, and empties it.
func (p *writePass) countGroup(c *changeGroup, counts *tally) error {
	counts.written += int64(len(c.findings) - len(c.refusals))
	for _, i := range slices.Sorted(maps.Keys(c.refusals)) {
		why := c.refusals[i]
		why.Blocked = why.Blocked || p.table.info.Triggered // A trigger may want rows of other tables first.
		if err := p.reject(counts, c.findings[i], why); err != nil {
			return err
		}
	}
	c.empty()
	return nil
}
