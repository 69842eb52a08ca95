package reconcile

import "github.com/reconcile/reconcile/reconcile/value"

// Bounds on the rows that a [Writer] is given at once.
const (
	chunkBytes = 8 << 20
	chunkRows  = 64 << 10
)

// chunk is changes that have passed the fit check, beside the findings that they repair.
type chunk struct {
	changes  []Change
	findings []finding
	refusals map[int]Refusal
	// arena holds the bytes of both.
	arena value.Cells
}

func (c *chunk) refuse(position int, why Refusal) { c.refusals[position] = why }

// taken returns the changes that have not been refused.
func (c *chunk) taken() (changes []Change) {
	for i, change := range c.changes {
		if _, refused := c.refusals[i]; !refused {
			changes = append(changes, change)
		}
	}
	return changes
}

// detach returns the changes, which then outlive the chunk.
func (c *chunk) detach() []Change {
	changes := c.changes
	c.changes, c.arena = nil, nil
	return changes
}

func (c *chunk) full() bool { return len(c.arena) >= chunkBytes || len(c.changes) >= chunkRows }

func (c *chunk) hold(b []byte) []byte {
	if b == nil {
		return nil
	}
	c.arena = append(c.arena, b...)
	return c.arena[len(c.arena)-len(b):]
}

// inChunks checks that each finding fits, passes those that do to apply, and notes in o what became of them all.
func (s *step) inChunks(findings *sorter, o *outcome, apply func(*chunk) error) error {
	rows := min(findings.count, chunkRows)
	c := &chunk{refusals: map[int]Refusal{}, changes: make([]Change, 0, rows), findings: make([]finding, 0, rows), arena: make(value.Cells, 0, min(findings.held, chunkBytes+maxBlock))}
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
				why.Blocked = why.Blocked || s.traits.Triggered // A trigger may want rows of other tables first.
				if err := s.reject(o, c.findings[i], why); err != nil {
					return err
				}
			}
		}
		c.changes, c.findings, c.arena = c.changes[:0], c.findings[:0], c.arena[:0]
		return nil
	}
	checker, last := s.newChecker(), uint32(0)
	err := s.inOrder(findings, func(f *finding, level uint32) error {
		// A row can be seen to have no children only once they are gone.
		if c.full() || s.kind == Extra && level != last {
			if err := flush(); err != nil {
				return err
			}
		}
		last = level
		change, err := checker.fit(&c.arena, f)
		if err != nil {
			return s.reject(o, *f, Refusal{Reason: err.Error()})
		}
		f.key, f.rows[source], f.rows[target] = c.hold(f.key), c.hold(f.rows[source]), c.hold(f.rows[target])
		if change.Old = f.rows[target]; change.New == nil {
			change.New = f.rows[source]
		}
		c.changes, c.findings = append(c.changes, change), append(c.findings, *f)
		return nil
	})
	if err != nil {
		return err
	}
	return flush()
}
