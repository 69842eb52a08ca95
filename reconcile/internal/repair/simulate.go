package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
)

// simulate counts what a real run would write, and adds it to the script if there is one.
func (p *writePass) simulate(ctx context.Context, pending *extsort.Sorter) error {
	if p.table.columns.Sides[mapping.Target].Selection.Where != "" && !p.table.creates {
		allowed, err := p.allowedByFilter(ctx, pending)
		if err != nil {
			return err
		}
		defer allowed.Reset()
		pending = allowed
	}
	indexes := p.uniqueIndexes()
	if len(indexes) == 0 {
		return p.precheck(ctx, pending, p.addToScript)
	}
	// A row that is refused for another cause claims no unique value, so the indexes come last.
	accepted := p.table.env.Memory.NewSorter()
	defer accepted.Reset()
	var encoded []byte
	err := p.precheck(ctx, pending, func(c *changeGroup) (err error) {
		for i := 0; i < len(c.findings) && err == nil; i++ {
			if _, refused := c.refusals[i]; !refused {
				err = c.findings[i].AddTo(accepted, &encoded)
			}
		}
		return err
	})
	for i := 0; i < len(indexes) && err == nil; i++ {
		err = p.rejectDuplicates(ctx, indexes[i], accepted)
	}
	if err != nil || p.table.options.Script == nil {
		return err
	}
	countedAbove := p.newTally()
	defer countedAbove.release()
	return errors.Join(accepted.Finish(), p.inGroups(accepted, &countedAbove, p.addToScript))
}

// allowedByFilter returns the findings that the target's filter allows, and accounts for the others. What it forbids
// shows only in the rows outside it, so both sides are read again.
func (p *writePass) allowedByFilter(ctx context.Context, pending *extsort.Sorter) (*extsort.Sorter, error) {
	all := p.newBatch()
	defer all.release()
	if err := p.gather(ctx, all, pending); err != nil {
		return nil, err
	}
	allowed, err := p.rereadTarget(ctx, p.table.columns.Sides[mapping.Target].Dataset, all.findings, &all.tally)
	if err != nil {
		return nil, fmt.Errorf("target: %w", err)
	}
	if err := p.merge(&all.tally); err != nil {
		allowed.Reset()
		return nil, err
	}
	return allowed, nil
}

// precheck counts the findings, and visits each group once it has the refusals that the target can predict.
func (p *writePass) precheck(ctx context.Context, pending *extsort.Sorter, visit func(*changeGroup) error) error {
	return p.inGroups(pending, &p.tally, func(c *changeGroup) error {
		p.table.meter.Add(int64(len(c.changes)))
		err := work.RetryCall(ctx, func() error {
			return p.table.writer.Precheck(ctx, c.changes, p.writtenByRun, c.refuse)
		})
		if err != nil {
			return fmt.Errorf("target: %w", err)
		}
		return visit(c)
	})
}

// writtenByRun reports whether this pass, or one before it, writes to a table by one of some operations.
func (p *writePass) writtenByRun(table string, operations dataset.Operation) bool {
	return slices.ContainsFunc(p.table.linked, func(t *Table) bool {
		own := t == p.table && operations&p.operation != 0
		return t.info.Table == table && (own || t.total(operations) > 0)
	})
}

// addToScript writes the changes that have not been refused to the script, if there is one.
func (p *writePass) addToScript(c *changeGroup) error {
	if p.table.options.Script == nil || len(c.refusals) == len(c.changes) {
		return nil
	}
	c.script = p.table.writer.AppendScript(c.script[:0], c.taken(), false)
	_, err := p.table.options.Script.Write(c.script)
	return err
}
