package repair

import (
	"context"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/diff"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/value"
)

// create defines the absent target around the source's rows, and makes it unless the run only plans.
func (t *Table) create(ctx context.Context, writes dataset.WritePlan) error {
	source := t.columns.Sides[mapping.Source]
	columns := source.Columns
	extents := make([]value.Extent, len(columns))
	err := diff.EachRow(t.differences, func(f *diff.Row) error {
		for i, v := range f.Rows[mapping.Source].All() {
			if !source.Unparsed(i, v) { // Its row is rejected, and must not turn the column into text.
				extents[i].Observe(&columns[i].Type, v)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	writes.NewTable = t.tableSpec(extents)
	if err := t.open(ctx, writes); err != nil {
		return err
	}
	if t.plansOnly() {
		t.createTable = t.info.CreateTable
	}
	switch {
	case t.options.Script != nil:
		_, err = t.options.Script.Write(t.writer.AppendScript(nil, nil, false))
	case !t.options.DryRun:
		err = t.createNow(ctx, writes)
	}
	if err == nil {
		t.setMapping(t.columns.WithTargetTypes(t.info.Columns))
	}
	return err
}

// tableSpec takes nil extents where no row has been read.
func (t *Table) tableSpec(extents []value.Extent) *dataset.TableSpec {
	from := t.columns.Sides[mapping.Source]
	spec := &dataset.TableSpec{Source: from.Dataset, Columns: make([]dataset.ColumnSpec, len(from.Columns))}
	for i, c := range from.Columns {
		column := &spec.Columns[i]
		column.Name = c.Name
		if extents != nil {
			column.Extent = extents[i]
		}
		column.Type = column.Extent.Cover(c.Type)
		column.Nullable = column.Extent.Nulls || c.Nullable && !slices.Contains(t.columns.Key, i)
	}
	return spec
}

func (t *Table) createNow(ctx context.Context, writes dataset.WritePlan) error {
	schema, err := work.Retry(ctx, func() (dataset.Schema, error) {
		if !t.created {
			if err := t.writer.Create(ctx, t.options.FailIfExists); err != nil {
				return dataset.Schema{}, err
			}
		}
		t.created, t.createTable = true, t.info.CreateTable
		return t.columns.Sides[mapping.Target].Dataset.Describe(ctx)
	})
	if err != nil {
		return fmt.Errorf("target: %w", err)
	}
	t.columns, writes.NewTable = t.columns.WithTargetSchema(schema), nil
	t.chunking, err = t.plan.ChunkingFor(ctx, t.columns)
	if err != nil {
		return err
	}
	return t.open(ctx, writes)
}
