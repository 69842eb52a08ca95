package repair

import (
	"context"
	"time"

	"github.com/reconcile/reconcile/reconcile/internal/diff"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/sizer"
	"github.com/reconcile/reconcile/reconcile/value"
)

// writeBatch is the findings of one transaction, or of several if it has to give way.
type writeBatch struct {
	findings *extsort.Sorter
	// later has the parts of the batch that are put off until findings is written, the next one last.
	later []batchPart
	// blockedSince is when findings, which cannot be divided, first met a lock. resume ends the pause that began then.
	blockedSince time.Time
	resume       func()
	// size is the number of findings that it began with.
	size int64
	// freshUntil is when its reading of the source becomes too old to write from. It is zero for a file.
	freshUntil time.Time
	// staleReads counts the readings that became too old.
	staleReads int
	// bulk is nil for a batch that is read again row by row.
	bulk *bulkInsert
	// sent is called when a bulk insert has only to be verified.
	sent func()
	// unackedRows is the number of rows in a commit that got no answer.
	unackedRows int64
	// tally holds what is certain, whatever becomes of the transaction.
	tally
	key, encoded []byte
}

func (p *writePass) newBatch() *writeBatch {
	return &writeBatch{findings: p.table.env.Memory.NewSorter(), tally: p.newTally()}
}

func (b *writeBatch) stale() bool { return !b.freshUntil.IsZero() && time.Now().After(b.freshUntil) }

func (b *writeBatch) release() {
	b.findings.Reset()
	for _, part := range b.later {
		part.findings.Reset()
	}
	b.tally.release()
}

// maxBatchBytes bounds a batch of wide rows.
const maxBatchBytes = 8 << 20

// gather puts all the pass's findings into one batch, and reads the source again for them.
func (p *writePass) gather(ctx context.Context, b *writeBatch, pending *extsort.Sorter) error {
	status := repairs[p.operation]
	err := diff.EachRow(pending, func(f *diff.Row) error {
		if f.Status == status {
			return p.addToBatch(b, f)
		}
		return nil
	})
	if err == nil {
		err = b.findings.Finish()
	}
	if err != nil {
		return err
	}
	return p.rereadSource(ctx, b)
}

// sendBatches divides the findings into batches, and passes each to take, which sees to its release.
func (p *writePass) sendBatches(
	ctx context.Context,
	pending *extsort.Sorter,
	batchSizer *sizer.Sizer,
	take func(*writeBatch) error,
) error {
	b, rows, insertsLeft := p.newBatch(), batchSizer.BatchRows(), p.table.found.Missing
	defer func() { b.release() }()
	// next is the first key of the batch to come, if there is one.
	send := func(next value.Cells) error {
		err := b.findings.Finish()
		if err == nil && next != nil && p.bulk.Load() {
			err = p.planBulkInsert(ctx, b, next)
			if b.bulk == nil {
				p.bulk.Store(false)
			}
		}
		if err == nil && p.indexed[mapping.Source] && b.bulk == nil {
			err = p.rereadSource(ctx, b)
		}
		if err != nil {
			return err
		}
		err = take(b)
		b, rows = p.newBatch(), batchSizer.BatchRows()
		return err
	}
	err := p.inOrder(pending, func(f *diff.Row, _ uint32) error {
		insertsLeft--
		// Where each batch costs a scan of the source, only time limits its size.
		full := b.size >= rows || b.findings.Size() >= maxBatchBytes && p.indexed[mapping.Source]
		// A bulk insert needs a key to end before, so the very last row goes by itself.
		if full || insertsLeft == 0 && b.size >= bulkChunkRows && p.bulk.Load() {
			if err := send(f.AnyRow().Pick(nil, p.table.columns.Key)); err != nil {
				return err
			}
		}
		large := len(f.Rows[mapping.Source])+len(f.Rows[mapping.Target]) > maxBatchBytes
		if err := p.addToBatch(b, f); err != nil || !large || !p.indexed[mapping.Source] {
			return err
		}
		// The next finding may be as large, and is not read until this one is written and can be freed.
		*f = diff.Row{}
		return send(nil)
	})
	if err != nil || b.size == 0 {
		return err
	}
	return send(nil)
}

// addToBatch adds a finding to a batch.
func (p *writePass) addToBatch(b *writeBatch, f *diff.Row) error {
	b.size++
	if p.table.creates {
		// The types of a new table can change the terms on which keys are matched.
		b.key = p.table.columns.AppendKey(b.key[:0], f.AnyRow())
		f.Key = b.key
	}
	return f.AddTo(b.findings, &b.encoded)
}
