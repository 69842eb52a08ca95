package combine

import (
	"context"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Dataset returns the records as a dataset of the given name, to serve as the source of a pair.
// It has a primary key in every mode but analyze.
func (c *Combination) Dataset(name string) dataset.Dataset { return resultDataset{c, name} }

type resultDataset struct {
	*Combination
	name string
}

func (d resultDataset) String() string { return fmt.Sprintf("the %s result", d.Mode) }

func (d resultDataset) Describe(context.Context) (dataset.Schema, error) {
	schema := dataset.Schema{Name: d.name, Columns: slices.Clone(d.Columns), Static: true}
	key := d.Key
	if d.Mode == ModeDiff {
		key = append(slices.Clone(key), indicatorColumn)
	}
	if d.Mode != ModeAnalyze {
		schema.Indexes = []dataset.Index{{Columns: key, Primary: true, Unique: true}}
	}
	return schema, nil
}

func (d resultDataset) Scan(ctx context.Context, sel dataset.Selection, sink dataset.Sink) error {
	names, positions := dataset.ColumnNames(d.Columns), make([]int, len(sel.Columns))
	for i, name := range sel.Columns {
		positions[i] = slices.Index(names, name)
	}
	if sel.Where != "" || slices.Contains(positions, -1) {
		return fmt.Errorf("%s has no such selection", d)
	}
	if !slices.Equal(names, sel.Columns) {
		var picked value.Cells
		whole := sink
		sink = func(cells value.Cells) error {
			picked = cells.Pick(picked[:0], positions)
			return whole(picked)
		}
	}
	_, err := d.Each(ctx, sink, nil)
	return err
}
