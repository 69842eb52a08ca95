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

// create designs the absent target around the source's rows, and makes it unless the run only plans.
func (r *Table) create(ctx context.Context, intent dataset.WritePlan) error {
	columns := r.columns.Sides[mapping.Source].Columns
	extents := make([]value.Extent, len(columns))
	err := diff.EachRow(r.differences, func(f *diff.Row) error {
		for i, v := range f.Rows[mapping.Source].All() {
			extents[i].Observe(&columns[i].Type, v)
		}
		return nil
	})
	if err != nil {
		return err
	}
	intent.NewTable = r.tableSpec(extents)
	if err := r.open(ctx, intent); err != nil {
		return err
	}
	if r.plansOnly() {
		r.createTable = r.info.CreateTable
	}
	switch {
	case r.options.Script != nil:
		_, err = r.options.Script.Write(r.writer.AppendScript(nil, nil, false))
	case !r.options.DryRun:
		err = r.createNow(ctx, intent)
	}
	if err == nil {
		r.setLayout(r.columns.WithTargetTypes(r.info.Columns))
	}
	return err
}

// tableSpec takes nil extents where no row has been read.
func (r *Table) tableSpec(extents []value.Extent) *dataset.TableSpec {
	from := r.columns.Sides[mapping.Source]
	design := &dataset.TableSpec{Source: from.Dataset, Columns: make([]dataset.ColumnSpec, len(from.Columns))}
	for i, c := range from.Columns {
		column := &design.Columns[i]
		column.Name = c.Name
		if extents != nil {
			column.Extent = extents[i]
		}
		column.Type = column.Extent.Cover(c.Type)
		column.Nullable = column.Extent.Nulls || c.Nullable && !slices.Contains(r.columns.Key, i)
	}
	return design
}

func (r *Table) createNow(ctx context.Context, intent dataset.WritePlan) error {
	schema, err := work.Retry(ctx, func() (dataset.Schema, error) {
		if !r.created {
			if err := r.writer.Create(ctx, r.options.FailIfExists); err != nil {
				return dataset.Schema{}, err
			}
		}
		r.created, r.createTable = true, r.info.CreateTable
		return r.columns.Sides[mapping.Target].Dataset.Describe(ctx)
	})
	if err != nil {
		return fmt.Errorf("target: %w", err)
	}
	r.columns, intent.NewTable = r.columns.WithTargetSchema(schema), nil
	r.chunking, err = r.plan.ChunkingFor(ctx, r.columns)
	if err != nil {
		return err
	}
	return r.open(ctx, intent)
}
