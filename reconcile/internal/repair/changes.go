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
}

// add copies a finding into the group, and completes its change with the finding's rows.
func (c *changeGroup) add(change dataset.Change, f diff.Row) {
	f.Key = c.copy(f.Key)
	for side, row := range f.Rows {
		f.Rows[side] = c.copy(row)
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

// detach returns the changes, which then outlive the group.
func (c *changeGroup) detach() []dataset.Change {
	changes := c.changes
	c.changes, c.arena = nil, nil
	return changes
}

func (c *changeGroup) full() bool {
	return len(c.arena) >= maxGroupBytes || len(c.changes) >= maxGroupRows
}

func (c *changeGroup) copy(b []byte) []byte {
	if b == nil {
		return nil
	}
	c.arena = append(c.arena, b...)
	return c.arena[len(c.arena)-len(b):]
}

// inGroups checks that each finding fits, passes those that do to apply, and notes in counts what became of them all.
func (p *writePass) inGroups(findings *extsort.Sorter, counts *tally, apply func(*changeGroup) error) error {
	rows, meanSize := min(findings.Len(), maxGroupRows), findings.Size()/max(findings.Len(), 1)
	c := &changeGroup{
		refusals: map[int]dataset.Refusal{},
		changes:  make([]dataset.Change, 0, rows),
		findings: make([]diff.Row, 0, rows),
		arena:    make(value.Cells, 0, min(findings.Size(), maxGroupBytes+extsort.MaxBlock+meanSize)),
	}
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
		if c.full() || p.operation == dataset.Delete && level != last {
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
	clear(c.refusals)
	c.changes, c.findings, c.arena = c.changes[:0], c.findings[:0], c.arena[:0]
	return nil
}
