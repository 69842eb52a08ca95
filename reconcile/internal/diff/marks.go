package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/option"
)

// onSide names the side in the reason for which it cannot tell its changes.
func onSide(n int, err error) error {
	if reason, ok := errors.AsType[dataset.Untracked](err); ok && reason != errManyChanges {
		return dataset.Untracked("the "+mapping.SideNames[n]+" cannot tell what has changed, as ") + reason
	}
	return err
}

func byVersions(mark dataset.Mark) bool { return mark.Column == "" }

func byColumn(mark dataset.Mark) bool { return !byVersions(mark) }

// takeMarks returns the present marks of both sides, or a [dataset.Untracked] error.
func (c *Comparison) takeMarks(ctx context.Context, how option.Incremental) ([]dataset.Mark, error) {
	switch {
	case c.description.Schema.Absent != "":
		return nil, dataset.Untracked("only one side has the table")
	case len(c.columns.Key) == 0:
		return nil, dataset.Untracked("there is no key by which to look changed rows up")
	}
	columns, err := c.changeColumns(how.Column)
	if err != nil {
		return nil, err
	}
	marks := make([]dataset.Mark, len(c.columns.Sides))
	var reasons [2]error
	err = mapping.OnBothSides(ctx, func(ctx context.Context, n int) (err error) {
		marks[n], err = work.Retry(ctx, func() (dataset.Mark, error) { return c.markSide(ctx, n, columns[n], how) })
		if _, untracked := errors.AsType[dataset.Untracked](err); untracked {
			reasons[n], err = onSide(n, err), nil
		}
		return err
	})
	return marks, cmp.Or(err, reasons[mapping.Source], reasons[mapping.Target])
}

// changeColumns returns each side's own name for a column, or "" where it has none.
func (c *Comparison) changeColumns(name string) (own [2]string, err error) {
	if name == "" {
		return own, nil
	}
	paired, at, err := c.columns.FindAny("incremental", name)
	switch {
	case err != nil && c.options.OneOfMany:
		return own, nil
	case err != nil:
		return own, err
	case c.columns.MasksAny(name):
		return own, dataset.Untracked("the mark would be a value of " + paired + ", which is masked")
	}
	for n, s := range c.columns.Sides {
		if at[n] >= 0 {
			own[n] = s.Schema.Columns[at[n]].Name
		}
	}
	return own, nil
}

// markSide uses row versions where the side lacks the column. Beside another engine it also prefers them to a column
// without an index, since they then cost no more and show more.
func (c *Comparison) markSide(ctx context.Context, n int, column string, how option.Incremental) (dataset.Mark, error) {
	side := c.columns.Sides[n]
	table, ok := side.Dataset.(dataset.Tracked)
	if !ok {
		return dataset.Mark{}, dataset.Untracked("it is read whole")
	}
	otherEngine := side.Columns[0].Type.Engine != c.columns.Sides[1-n].Columns[0].Type.Engine
	if column == "" || otherEngine && !side.Indexes(column) {
		mark, err := table.MarkVersions(ctx, side.Selection)
		// Each side could lose another row of a repeated key, and leave no trace.
		switch {
		case err != nil:
		case c.columns.FoldsKey():
			err = dataset.Untracked("the key is trimmed or compared without case, and no index keeps that unique")
		case !side.UniqueKey() && side.Schema.Inherited:
			err = dataset.Untracked("the tables that inherit from it may repeat its keys")
		case !side.UniqueKey():
			err = dataset.Untracked("no index keeps its key unique and NOT NULL")
		}
		reason, untracked := errors.AsType[dataset.Untracked](err)
		if untracked && column == "" && how.Column != "" {
			return mark, dataset.Untracked(fmt.Sprintf("it has no column %s, and %s", how.Column, reason))
		} else if !untracked || column == "" {
			return mark, err
		}
	}
	mark, err := table.MarkColumn(ctx, side.Selection, column, how.Overlap)
	if err != nil {
		return mark, fmt.Errorf("incremental: %w", err)
	}
	return mark, nil
}

// withTargetFloor returns the marks with a [dataset.Mark.Floor] for the target, so that the next run notices if the
// rows that this one wrote are gone. If the target cannot be asked, the marks are dropped, and the next run is full.
func (c *Comparison) withTargetFloor(ctx context.Context, marks []dataset.Mark) []dataset.Mark {
	column := marks[mapping.Target].Column
	if column == "" {
		return marks
	}
	side := c.columns.Sides[mapping.Target]
	after, err := work.Retry(ctx, func() (dataset.Mark, error) {
		return side.Dataset.(dataset.Tracked).MarkColumn(ctx, side.Selection, column, c.options.Incremental.Overlap)
	})
	if err != nil {
		return nil
	}
	marks = slices.Clone(marks)
	marks[mapping.Target].Floor = after.Start
	return marks
}

func (c *Comparison) warnOfMovingFilter(marks []dataset.Mark) {
	if i := slices.IndexFunc(marks, func(mark dataset.Mark) bool { return mark.MovingFilter }); i >= 0 {
		c.description.Warnings = append(c.description.Warnings, "the filter may depend on the time or on another "+
			"table, and only a full run sees a row that enters it with no newer "+marks[i].Column)
	}
}
