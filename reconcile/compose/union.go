package compose

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Shard is a table, a query or a file, with the options that apply to it alone.
type Shard struct {
	Dataset dataset.Dataset
	// Name labels the shard in results.
	Name string
	// IsFile is set for a file, which can only be read whole.
	IsFile bool
	// Where is an SQL condition on its rows.
	Where string
	// Rename maps its column names to those of the union.
	Rename map[string]string
	// Set has its constant columns, by name. Each is read as its type in the target, and nil is NULL.
	Set map[string]*string
	// MinRows is [dataset.Shard.MinRows].
	MinRows *int64
}

// Target is the dataset that a union is compared with. Its columns give the constants their types, and its unique keys
// say which constants belong to the union's key.
type Target struct {
	// Dataset is nil where there is none. It need not exist.
	Dataset dataset.Dataset
	// UnionRename and Rename map the union's and the target's column names to the names that they are matched by.
	UnionRename, Rename map[string]string
	// OtherSets has the constants of other unions that may have the same target. A column that it is yet to get must
	// hold theirs too.
	OtherSets []map[string]*string
}

// Union returns the rows of one or more shards as one dataset, which is a [dataset.Composite]. Unless a shard is a
// file, it can do what tables can to read less. Whatever fails in one shard fails in the union.
func Union(address string, shards []Shard, target Target) dataset.Dataset {
	u := &union{address: address, target: target, rows: make([]atomic.Int64, len(shards))}
	for i, m := range shards {
		u.shards = append(u.shards, &shard{Shard: m, union: u, number: i})
	}
	if slices.ContainsFunc(shards, func(m Shard) bool { return m.IsFile }) {
		return u
	}
	return tables{u}
}

type union struct {
	address string
	shards  []*shard
	target  Target

	// describing lets one call of Describe at a time set the layout.
	describing sync.Mutex
	layout     atomic.Pointer[layout]
	// rows is for TakeRowCounts.
	rows []atomic.Int64
}

var _ interface {
	dataset.Composite
	dataset.Alterable
} = (*union)(nil)

func (u *union) String() string { return u.address }

// maxParallel is the number of shards that are asked at once.
const maxParallel = 8

// each calls ask for some shards, several at a time.
func each[T any](ctx context.Context, items []T, ask func(ctx context.Context, i int, item T) error) error {
	var next atomic.Int64
	return work.Parallel(ctx, min(len(items), maxParallel), func(ctx context.Context, _ int) error {
		for i := int(next.Add(1)) - 1; i < len(items); i = int(next.Add(1)) - 1 {
			if err := ask(ctx, i, items[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

func (u *union) Describe(ctx context.Context) (dataset.Schema, error) {
	u.describing.Lock()
	defer u.describing.Unlock()
	// The shards are asked every time, since a table also checks its server's lag here.
	schemas := make([]dataset.Schema, len(u.shards))
	err := each(ctx, u.shards, func(ctx context.Context, i int, m *shard) (err error) {
		schemas[i], err = m.Dataset.Describe(ctx)
		return err
	})
	if err != nil {
		return dataset.Schema{}, err
	}
	// A target that is created meanwhile does not change the types of the constants, or the key.
	if known := u.layout.Load(); known != nil && !known.outdated.Load() {
		return known.schema, nil
	}
	l, err := u.newLayout(ctx, schemas)
	if err != nil {
		return dataset.Schema{}, err
	}
	u.layout.Store(l)
	return l.schema, nil
}

// described returns the layout, for a caller that may not have called Describe.
func (u *union) described(ctx context.Context) (*layout, error) {
	if u.layout.Load() == nil {
		if _, err := u.Describe(ctx); err != nil {
			return nil, err
		}
	}
	return u.layout.Load(), nil
}

func (u *union) Scan(ctx context.Context, sel dataset.Selection, sink dataset.Sink) error {
	if _, err := u.selectAll(ctx, sel); err != nil {
		return err
	}
	for _, m := range u.shards {
		var rows int64
		err := m.Scan(ctx, sel, func(row value.Cells) error {
			rows++
			return sink(row)
		})
		if err != nil {
			return err
		}
		u.rows[m.number].Store(rows)
	}
	return nil
}

// selectAll returns each shard's part in a selection.
func (u *union) selectAll(ctx context.Context, sel dataset.Selection) ([]*selection, error) {
	all := make([]*selection, len(u.shards))
	for i, m := range u.shards {
		var err error
		if all[i], err = m.selection(ctx, sel); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (u *union) Shards() []dataset.Shard {
	shards := make([]dataset.Shard, len(u.shards))
	for i, m := range u.shards {
		shards[i] = dataset.Shard{Name: m.Name, Dataset: m, Base: m.Dataset, MinRows: m.MinRows}
	}
	return shards
}

func (u *union) Constants(columns []string) dataset.Constants {
	l, constants := u.layout.Load(), dataset.Constants{Values: make([]value.Cells, len(u.shards))}
	for position, name := range columns {
		if l == nil || !l.isConstant(name) {
			continue
		}
		constants.Positions = append(constants.Positions, position)
		for i, origins := range l.origins {
			v := origins[name].constant
			constants.Values[i] = constants.Values[i].Append(v.Kind, v.Bytes)
		}
	}
	return constants
}

func (u *union) TakeRowCounts() []int64 {
	counts := make([]int64, len(u.rows))
	for i := range counts {
		counts[i] = u.rows[i].Swap(0)
	}
	return counts
}

func (u *union) Altered(ctx context.Context, asOf time.Time) (bool, error) {
	var found atomic.Bool
	err := each(ctx, u.shards, func(ctx context.Context, _ int, m *shard) error {
		table, ok := m.Dataset.(dataset.Alterable)
		if !ok {
			return nil
		}
		altered, err := table.Altered(ctx, asOf)
		if l := u.layout.Load(); altered && l != nil {
			l.outdated.Store(true)
			found.Store(true)
		}
		return err
	})
	return found.Load(), err
}

// ability returns a shard's dataset as one of the optional interfaces.
func ability[T any](m *shard) (T, error) {
	able, ok := m.Dataset.(T)
	if !ok {
		return able, fmt.Errorf("%s can only be read whole", m.Dataset)
	}
	return able, nil
}
