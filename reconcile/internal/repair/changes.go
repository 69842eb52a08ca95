package repair

import (
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/diff"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Bounds on the rows that a [Writer] is given at once.
const (
	maxGroupBytes = 8 << 20
	maxGroupRows  = 64 << 10
)

// changeGroup is changes that have passed the fit check, beside the findings that they repair.
type changeGroup struct {
	changes  []dataset.Change
	findings []diff.Row
	refusals map[int]dataset.Refusal
	// arena holds the bytes of both.
	arena value.Cells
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

// detach returns the changes, which then outlive the chunk.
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

// inGroups checks that each finding fits, passes those that do to apply, and notes in o what became of them all.
func (s *writePass) inGroups(findings *extsort.Sorter, o *tally, apply func(*changeGroup) error) error {
	rows := min(findings.Len(), maxGroupRows)
	c := &changeGroup{
		refusals: map[int]dataset.Refusal{},
		changes:  make([]dataset.Change, 0, rows),
		findings: make([]diff.Row, 0, rows),
		arena:    make(value.Cells, 0, min(findings.Size(), maxGroupBytes+extsort.MaxBlock)),
	}
	flush := func() error {
		if len(c.changes) == 0 {
			return nil
		}
		if err := apply(c); err != nil {
			return err
		}
		o.written += int64(len(c.findings) - len(c.refusals))
		for i := 0; len(c.refusals) > 0; i++ {
			if why, refused := c.refusals[i]; refused {
				delete(c.refusals, i)
				why.Blocked = why.Blocked || s.table.info.Triggered // A trigger may want rows of other tables first.
				if err := s.reject(o, c.findings[i], why); err != nil {
					return err
				}
			}
		}
		c.changes, c.findings, c.arena = c.changes[:0], c.findings[:0], c.arena[:0]
		return nil
	}
	checker, last := s.newChecker(), uint32(0)
	err := s.inOrder(findings, func(f *diff.Row, level uint32) error {
		// A row can be seen to have no children only once they are gone.
		if c.full() || s.operation == dataset.Delete && level != last {
			if err := flush(); err != nil {
				return err
			}
		}
		last = level
		change, err := checker.coerce(&c.arena, f)
		if err != nil {
			return s.reject(o, *f, dataset.Refusal{Reason: err.Error()})
		}
		f.Key, f.Rows[mapping.Source], f.Rows[mapping.Target] = c.copy(
			f.Key,
		), c.copy(
			f.Rows[mapping.Source],
		), c.copy(
			f.Rows[mapping.Target],
		)
		change.Old = f.Rows[mapping.Target]
		if change.New == nil {
			change.New = f.Rows[mapping.Source]
		}
		c.changes, c.findings = append(c.changes, change), append(c.findings, *f)
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}
