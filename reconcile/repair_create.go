package reconcile

import (
	"context"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/value"
)

// create designs the absent target around the source's rows, and makes it unless the run only plans.
func (r *repair) create(ctx context.Context, intent Intent) error {
	columns := r.layout.sides[source].columns
	extents := make([]value.Extent, len(columns))
	err := r.found.differences.each(func(rec record) error {
		for i, v := range rec.finding().rows[source].All() {
			extents[i].Observe(&columns[i].Type, v)
		}
		return nil
	})
	if err != nil {
		return err
	}
	intent.Design = r.design(extents)
	if err := r.open(ctx, intent); err != nil {
		return err
	}
	if r.plans() {
		r.result.CreateTable = r.traits.CreateTable
	}
	switch {
	case r.options.Script != nil:
		_, err = r.options.Script.Write(r.writer.AppendScript(nil, nil, false))
	case !r.options.DryRun:
		err = r.createNow(ctx, intent)
	}
	if err == nil {
		r.adoptTypes()
	}
	return err
}

// design takes nil extents where no row has been read.
func (r *repair) design(extents []value.Extent) *Design {
	from := r.layout.sides[source]
	design := &Design{Source: from.Dataset, Columns: make([]DesignColumn, len(from.columns))}
	for i, c := range from.columns {
		column := &design.Columns[i]
		if column.Name = c.Name; extents != nil {
			column.Extent = extents[i]
		}
		column.Type = column.Extent.Cover(c.Type)
		column.Nullable = column.Extent.Nulls || c.Nullable && !slices.Contains(r.layout.key, i)
	}
	return design
}

func (r *repair) createNow(ctx context.Context, intent Intent) (err error) {
	to := *r.layout.sides[target]
	to.schema, err = retry(ctx, func() (Schema, error) {
		if !r.created {
			if err := r.writer.Create(ctx, r.options.FailIfExists); err != nil {
				return Schema{}, err
			}
		}
		r.created, r.result.CreateTable = true, r.traits.CreateTable
		return to.Dataset.Describe(ctx)
	})
	if err != nil {
		return fmt.Errorf("target: %w", err)
	}
	r.layout.sides[target], intent.Design = &to, nil
	if r.route, err = retry(ctx, func() (route, error) { return r.findRoute(ctx) }); err != nil {
		return err
	}
	return r.open(ctx, intent)
}

// adoptTypes compares on the terms that later runs will, now that the target has types.
func (r *repair) adoptTypes() {
	to := *r.layout.sides[target]
	to.columns = r.traits.Columns[:len(to.columns)]
	r.layout.sides[target] = &to
	for i, c := range to.columns {
		domain := &r.layout.columns[i].domain
		common := value.Common(r.layout.sides[source].columns[i].Type.Domain(), c.Type.Domain())
		domain.Kind, domain.Elem = common.Kind, common.Elem
	}
	r.setLayout(r.layout)
}
