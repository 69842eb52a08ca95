package diff

import (
	"context"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/compose"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/cost"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
)

// constants returns those of some columns that the source sets to a constant, with their positions in the mapping.
func (c *Comparison) constants(columns []int) dataset.Constants {
	source := c.columns.Sides[mapping.Source]
	composite, ok := source.Dataset.(dataset.Composite)
	if !ok || source.HasNoColumns() {
		return dataset.Constants{}
	}
	constants := composite.Constants(namesAt(source, columns))
	for i, position := range constants.Positions {
		constants.Positions[i] = columns[position]
	}
	return constants
}

func namesAt(s *mapping.Side, positions []int) []string {
	names := make([]string, len(positions))
	for i, position := range positions {
		names[i] = s.Columns[position].Name
	}
	return names
}

func (c *Comparison) allColumns() []int {
	positions := make([]int, len(c.columns.Columns))
	for i := range positions {
		positions[i] = i
	}
	return positions
}

// beyondKey returns the compared columns that the target needs beside the key to tell its rows apart, as where the key
// that was named is only a shard's own.
func (c *Comparison) beyondKey() (columns []int) {
	target := c.columns.Sides[mapping.Target]
	if len(c.columns.Key) == 0 || target.UniqueKey() {
		return nil
	}
	key := namesAt(target, c.columns.Key)
	for i, column := range target.Columns {
		widensKey := func(index dataset.Index) bool {
			absent := func(name string) bool { return !slices.Contains(index.Columns, name) }
			return index.Unique && !absent(column.Name) && !slices.ContainsFunc(key, absent)
		}
		if !slices.Contains(c.columns.Key, i) && slices.ContainsFunc(target.Schema.Indexes, widensKey) {
			columns = append(columns, i)
		}
	}
	return columns
}

// limitTarget narrows the target to the rows that have the source's constants in the key, or in the target's own
// wider key. The other rows are another source's, and must not pass for extra. Where whole rows are matched, the key
// is every column.
func (c *Comparison) limitTarget(ctx context.Context) error {
	key, target := c.columns.Key, c.columns.Sides[mapping.Target]
	if len(key) == 0 {
		key = c.allColumns()
	}
	constants := c.constants(slices.Concat(key, c.beyondKey()))
	if constants.Positions == nil || target.HasNoColumns() {
		return nil
	}
	names := namesAt(target, constants.Positions)
	c.description.LeftOut.Constants = names
	table, ok := target.Dataset.(dataset.Matcher)
	if !ok {
		target.Dataset = compose.Limit(target.Dataset, names, constants.Values)
		return nil
	}
	condition, err := work.Retry(ctx, func() (string, error) { return table.Matching(ctx, names, constants.Values) })
	if err != nil {
		return fmt.Errorf("target: %w", err)
	}
	target.Selection.Where = dataset.AllOf(target.Selection.Where, condition)
	return nil
}

// allowForConstants corrects what the target's server expects where constants limit its rows. It judges the stored
// order by the key's first column, which says nothing once that is constant: the rows of each source are taken to be
// stored as that source stores them. And the constants are in the key's index, so ranges read no other rows.
func (c *Comparison) allowForConstants(w *cost.Workload) {
	if c.description.LeftOut.Constants == nil {
		return
	}
	source, target := w.Sides[mapping.Source], &w.Sides[mapping.Target]
	target.Scatter = min(target.Scatter, source.Scatter)
	w.RangesSelect[mapping.Target] = !slices.Contains(c.description.LeftOut.Filtered, mapping.SideNames[mapping.Target])
}
