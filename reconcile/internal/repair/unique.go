package repair

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/diff"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Bounds on the tuples that the target is asked about at once, beside those that are carried over.
const (
	maxCheckedTuples = 2000
	maxCheckedBytes  = 256 << 10
)

// uniqueIndexes returns the unique indexes that could refuse a row of the pass.
func (p *writePass) uniqueIndexes() [][]int {
	checker, ok := p.table.writer.(dataset.UniqueChecker)
	if !ok || p.operation == dataset.Delete {
		return nil
	}
	return slices.DeleteFunc(checker.UniqueIndexes(), func(index []int) bool {
		return p.operation == dataset.Update &&
			!slices.ContainsFunc(index, func(i int) bool { return p.table.changedRows[i] > 0 })
	})
}

// rejectDuplicates foresees what one unique index refuses, and leaves the other findings in the sorter.
//
// Only the server knows which values its collation takes for equal, and a statement holds a few thousand. So the
// values are sorted by a form that is looser than the usual collations, which makes neighbours of those that may be
// equal. Among them are the values that planned updates and deletes free.
func (p *writePass) rejectDuplicates(ctx context.Context, index []int, findings *extsort.Sorter) error {
	u := &uniqueCheck{pass: p, index: index, tuples: p.table.env.Memory.NewSorter(), accepted: findings}
	defer u.tuples.Reset()
	untouched := p.table.env.Memory.NewSorter()
	defer untouched.Reset()
	err := errors.Join(findings.Finish(), u.addFreed(), u.addClaimed(findings, untouched))
	if err := errors.Join(err, u.tuples.Finish(), untouched.Finish()); err != nil {
		return err
	}
	findings.Reset()
	if err := untouched.Each(findings.AddRecord); err != nil {
		return err
	}
	if err := u.tuples.Each(func(r extsort.Record) error { return u.queue(ctx, r) }); err != nil {
		return err
	}
	return u.settle(ctx)
}

// uniqueCheck is the state of one call of [writePass.rejectDuplicates].
type uniqueCheck struct {
	pass  *writePass
	index []int
	// tuples has a record for each [uniqueTuple], under its loose form. accepted gets the findings that pass.
	tuples, accepted *extsort.Sorter
	// queued has the tuples for the next statement. The first carried of them were in the one before too, and size is
	// that of the others.
	queued        []uniqueTuple
	carried, size int
	buffer        []byte
}

// uniqueTuple is values for the index's columns.
type uniqueTuple struct {
	loose  []byte
	values value.Cells
	// claim is the finding that wants the values. It is nil if they are freed.
	claim *diff.Row
}

// addFreed adds the old values of the updates and deletes that are planned so far, or by this pass.
func (u *uniqueCheck) addFreed() error {
	t := u.pass.table
	updates := u.pass.writtenByRun(t.info.Table, dataset.Update)
	deletes := u.pass.writtenByRun(t.info.Table, dataset.Delete)
	if !updates && !deletes {
		return nil
	}
	comparer := mapping.NewComparer(t.columns)
	return diff.EachRow(t.differences, func(f *diff.Row) error {
		if deletes && f.Status == repairs[dataset.Delete] || updates && u.touches(f.Changed(nil, &comparer)) {
			_, err := u.add(f.Rows[mapping.Target].Pick(nil, u.index), nil)
			return err
		}
		return nil
	})
}

// addClaimed adds the new values of some findings. Those that give the index none go to untouched.
func (u *uniqueCheck) addClaimed(findings, untouched *extsort.Sorter) error {
	var arena, values value.Cells
	checker := u.pass.newChecker()
	return diff.EachRow(findings, func(f *diff.Row) (err error) {
		arena, values = arena[:0], values[:0]
		change, _ := checker.coerce(&arena, f) // The finding has passed this before.
		if change.New == nil {
			change.New = f.Rows[mapping.Source]
		}
		inserts, added := u.pass.operation == dataset.Insert, false
		if inserts || u.touches(change.Columns) {
			for _, i := range u.index {
				v := change.New.At(i)
				if !inserts && !slices.Contains(change.Columns, i) {
					v = f.Rows[mapping.Target].At(i)
				}
				values = values.Append(v.Kind, v.Bytes)
			}
			added, err = u.add(values, f)
		}
		if added || err != nil {
			return err
		}
		return f.AddTo(untouched, &u.buffer)
	})
}

func (u *uniqueCheck) touches(columns []int) bool {
	return slices.ContainsFunc(columns, func(i int) bool { return slices.Contains(u.index, i) })
}

// add records a tuple, unless it has a NULL and so equals no other.
func (u *uniqueCheck) add(values value.Cells, claim *diff.Row) (added bool, err error) {
	var loose []byte
	for k, v := range values.All() {
		if v.Kind == value.Null {
			return false, nil
		}
		domain := u.pass.table.info.Columns[u.index[k]].Type.Domain()
		if v.Kind == value.Text {
			domain.Trim, domain.Fold, v.Bytes = true, true, withoutAccents(v.Bytes)
		}
		loose = domain.AppendKey(loose, v)
	}
	record := value.Cells(u.buffer[:0]).Append(value.Binary, values)
	if claim != nil {
		record = claim.AppendTo(record.Append(value.Binary, claim.Key))
	}
	u.buffer = record
	return true, u.tuples.Add(loose, record)
}

func withoutAccents(text []byte) []byte {
	return bytes.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFKD.Bytes(text))
}

// queue decodes a record of add, and asks the target once there are enough.
func (u *uniqueCheck) queue(ctx context.Context, r extsort.Record) error {
	r = bytes.Clone(r)
	values, rest := r.Cells().Next()
	tuple := uniqueTuple{loose: r.Key(), values: values.Bytes}
	if len(rest) > 0 {
		key, encoded := rest.Next()
		tuple.claim = new(diff.DecodeRow(key.Bytes, encoded))
	}
	u.queued, u.size = append(u.queued, tuple), u.size+len(r)
	if len(u.queued)-u.carried < maxCheckedTuples && u.size < maxCheckedBytes {
		return nil
	}
	return u.settle(ctx)
}

// settle accepts or rejects the queued claims. The last tuples may equal some that are yet to come, so one of each
// value that is freed or accepted is carried over.
func (u *uniqueCheck) settle(ctx context.Context) error {
	if len(u.queued) == u.carried {
		return nil
	}
	collisions, err := u.collisions(ctx)
	if err != nil {
		return err
	}
	var carried []uniqueTuple
	freed, claimed := make([]bool, len(u.queued)), make([]bool, len(u.queued))
	for i, tuple := range u.queued {
		freed[collisions[i].First] = freed[collisions[i].First] || tuple.claim == nil
	}
	for i, tuple := range u.queued {
		switch first := collisions[i].First; {
		case tuple.claim == nil:
		case i < u.carried:
			claimed[first] = true
		case collisions[i].Taken && !freed[first], claimed[first]:
			if err := u.reject(tuple.claim, !claimed[first]); err != nil {
				return err
			}
			continue
		default:
			claimed[first] = true
			if err := tuple.claim.AddTo(u.accepted, &u.buffer); err != nil {
				return err
			}
		}
		if bytes.Equal(tuple.loose, u.queued[len(u.queued)-1].loose) && len(carried) < maxCheckedTuples {
			carried = append(carried, tuple)
		}
	}
	u.queued, u.carried, u.size = carried, len(carried), 0
	return nil
}

func (u *uniqueCheck) collisions(ctx context.Context) ([]dataset.Collision, error) {
	tuples := make([]value.Cells, len(u.queued))
	for i, tuple := range u.queued {
		tuples[i] = tuple.values
	}
	collisions, err := work.Retry(ctx, func() ([]dataset.Collision, error) {
		return u.pass.table.writer.(dataset.UniqueChecker).Collisions(ctx, u.index, tuples)
	})
	if err != nil {
		return nil, fmt.Errorf("target: %w", err)
	}
	return collisions, nil
}

// reject takes back a finding that was counted as written. It is blocked if a later write may free its values.
func (u *uniqueCheck) reject(f *diff.Row, blocked bool) error {
	names := make([]string, len(u.index))
	for k, i := range u.index {
		names[k] = u.pass.table.info.Columns[i].Name
	}
	u.pass.written--
	return u.pass.reject(&u.pass.tally, *f, dataset.Refusal{Reason: dataset.DuplicateReason(names), Blocked: blocked})
}
