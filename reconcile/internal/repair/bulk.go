package repair

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/value"
)

// bulkInsert is a batch of inserts that holds every row of some key ranges of the source.
// Digests then stand in for both readings: if the ranges are empty in the target,
// and afterwards hash as the source's just did, the target holds exactly the source's rows.
type bulkInsert struct {
	ranges  []dataset.Range
	digests []dataset.Digest
	chunks  [][]dataset.Change
}

// bulkChunkRows is the number of rows in each of a bulk insert's ranges.
const bulkChunkRows = 2000

// mayInsertInBulk reports whether the pass's batches can be bulk inserts, should their keys turn out to adjoin.
func (p *writePass) mayInsertInBulk() bool {
	t := p.table
	filtered := slices.ContainsFunc(t.columns.Sides,
		func(side *mapping.Side) bool { return side.Selection.Where != "" })
	if filtered || t.plan.Windowed || t.info.NonTransactional || len(t.info.SelfReferences) > 0 {
		return false
	}
	return p.operation == dataset.Insert && t.chunking.Digests && t.undo == nil &&
		t.plan.Followers[mapping.Target] == nil
}

// planBulkInsert makes a batch a bulk insert if the source has no other rows between its first key and end.
func (p *writePass) planBulkInsert(ctx context.Context, b *writeBatch, end value.Cells) error {
	bulk, checked := &bulkInsert{}, p.newTally()
	defer checked.release()
	rows, borrowed := 0, false
	err := p.inGroups(b.findings, &checked, func(c *changeGroup) error {
		for i := range c.findings {
			rows++
			if rows%bulkChunkRows == 1 {
				bulk.ranges = append(bulk.ranges, dataset.Range{
					From: c.findings[i].Rows[mapping.Source].Pick(nil, p.table.columns.Key), To: end,
				})
			}
		}
		bulk.chunks, borrowed = append(bulk.chunks, c.detach()), borrowed || c.borrows
		return nil
	})
	if err != nil || borrowed || checked.written != b.size {
		return err
	}
	for i := range bulk.ranges[1:] {
		bulk.ranges[i].To = bulk.ranges[i+1].From
	}
	bulk.digests, err = work.Retry(ctx, func() ([]dataset.Digest, error) {
		return p.table.chunking.Readers[mapping.Source].Digests(ctx, bulk.ranges, bulkChunkRows)
	})
	if errors.Is(err, dataset.ErrBound) {
		return nil
	} else if err != nil {
		return fmt.Errorf("source: %w", err)
	}
	// Adjoining ranges that all hold rows are in the server's order, and so do not overlap.
	for i, digest := range bulk.digests {
		if digest.Sum == "" || digest.Rows != int64(min(bulkChunkRows, rows-i*bulkChunkRows)) {
			return nil
		}
	}
	b.bulk, b.freshUntil = bulk, time.Now().Add(freshFor)
	return p.table.columns.Sides[mapping.Source].Throttle(ctx, b.size)
}

// applyBulkInsert writes a bulk insert.
// If the digests disagree, it asks for a rollback, and the pass goes on row by row.
func (p *writePass) applyBulkInsert(ctx context.Context, tx dataset.Transaction, b *writeBatch, counts *tally) error {
	holds := func(agrees func(target, source dataset.Digest) bool) error {
		digests, err := tx.Digests(ctx, p.table.chunking.Readers[mapping.Target], b.bulk.ranges, bulkChunkRows)
		if errors.Is(err, dataset.ErrBound) || err == nil && !slices.EqualFunc(digests, b.bulk.digests, agrees) {
			p.bulk.Store(false)
			return errStale
		}
		return err
	}
	if err := holds(func(target, _ dataset.Digest) bool { return target.Rows == 0 && target.Sum != "" }); err != nil {
		return err
	}
	refused := false
	for _, changes := range b.bulk.chunks {
		if err := tx.Apply(ctx, changes, func(int, dataset.Refusal) { refused = true }); err != nil {
			return err
		}
	}
	counts.written = b.size
	if !refused {
		b.sent()
	}
	return holds(func(target, source dataset.Digest) bool {
		return !refused && target.Sum == source.Sum && target.Rows == source.Rows
	})
}
