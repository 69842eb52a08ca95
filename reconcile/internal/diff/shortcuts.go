package diff

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/option"
)

// Shortcuts lists the settings by which a run of the planned pair could do less than compare every row.
func (c *Comparison) Shortcuts(ctx context.Context) (usable []string, err error) {
	own, err := c.checkIncremental(ctx)
	if err != nil {
		return nil, err
	}
	versions, err := c.showsVersions(ctx, own)
	if err != nil {
		return nil, err
	} else if versions {
		usable = append(usable, "incremental: true")
	}
	if len(c.columns.Key) == 0 || c.description.Schema.Absent != "" {
		return usable, nil
	}
	for i, column := range c.columns.Columns {
		grows := func(s *mapping.Side) bool {
			own := s.Columns[i]
			isID := own.Type.IntegerBits > 0 && slices.Equal(c.columns.Key, []int{i})
			return isLive(s) && s.Indexes(own.Name) && (isID || own.Type.Kind.Dated())
		}
		isOwn := false
		for n, mark := range own {
			isOwn = isOwn || mark.Column == c.columns.Sides[n].Columns[i].Name
		}
		if isOwn || !column.Masked && grows(c.columns.Sides[mapping.Source]) && grows(c.columns.Sides[mapping.Target]) {
			usable = append(usable, "incremental: {column: "+column.Name+"}")
		}
	}
	usable = append(usable, "keys_only")
	if c.canResume() {
		usable = append(usable, "max_runtime and resuming")
	}
	return usable, nil
}

// checkIncremental fails where a run would, and warns if every run would be full, or would read a whole table. It
// returns the marks that a run would take, if any.
func (c *Comparison) checkIncremental(ctx context.Context) ([]dataset.Mark, error) {
	if c.options.Incremental == nil {
		return nil, nil
	}
	marks, err := c.takeMarks(ctx, *c.options.Incremental)
	if reason, untracked := errors.AsType[dataset.Untracked](err); untracked {
		c.description.Warnings = append(c.description.Warnings, "runs will not be incremental: "+string(reason))
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	c.warnOfMovingFilter(marks)
	for n, mark := range marks {
		if mark.Column != "" && mark.Shards == nil && !c.columns.Sides[n].Indexes(mark.Column) {
			c.description.Warnings = append(c.description.Warnings, fmt.Sprintf(
				"the %s has no index on %s, so each incremental run reads all of it",
				mapping.SideNames[n], mark.Column))
		}
	}
	return marks, nil
}

// showsVersions reports whether both sides could go by row versions. own is what checkIncremental has returned.
func (c *Comparison) showsVersions(ctx context.Context, own []dataset.Mark) (bool, error) {
	if how := c.options.Incremental; how != nil && how.Column == "" {
		return own != nil, nil
	}
	_, err := c.takeMarks(ctx, option.Incremental{})
	if _, untracked := errors.AsType[dataset.Untracked](err); untracked {
		return false, nil
	}
	return err == nil, err
}
