package diff

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/option"
	"github.com/reconcile/reconcile/reconcile/value"
)

// errManyChanges ends an incremental reading that would be slower than a full one.
const errManyChanges = dataset.Untracked("so many rows have changed that this is faster")

// explainManyChanges adds to [errManyChanges] which rows a column counts as changed.
func explainManyChanges(reason dataset.Untracked, column string) string {
	if reason != errManyChanges || column == "" {
		return string(reason)
	}
	return "so many rows have a " + column + " that is new, NULL or within the overlap that this is faster"
}

// onSide names the side in the reason for which it cannot tell its changes.
func onSide(n int, err error) error {
	if reason, ok := errors.AsType[dataset.Untracked](err); ok && reason != errManyChanges {
		return dataset.Untracked("the "+mapping.SideNames[n]+" cannot tell what has changed, as ") + reason
	}
	return err
}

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

// whyFull returns the reason for which a pair that can tell its changes is compared in full this time, or "".
func (c *Comparison) whyFull() string {
	how, last := c.options.Incremental, c.pass.baseline
	every := cmp.Or(how.FullEvery, option.DefaultFullEvery)
	switch {
	case how.Full:
		return "that was asked for"
	case c.listed()&drift.Equal != 0:
		return "equal rows are listed"
	case c.pass.outdated:
		return "the job, a table or its columns have changed since the last run"
	case last == nil || len(last.Marks) != len(c.columns.Sides):
		return "no earlier run has left its marks"
	case last.WhyFull != "":
		return last.WhyFull
	// Row versions count all the rows of such a partition as changed, which a column cannot.
	case slices.ContainsFunc(last.Marks, byColumn) && c.pass.checkpoint.Parts.RewrittenSince(last.Parts):
		return "a partition has been truncated or rewritten since the last run"
	// Runs start a little late, and without the slack a weekly full run could slip by a day.
	case time.Since(last.LastFull) >= every-every/100, time.Now().Before(last.LastFull):
		return "full_every has passed since the last full run"
	}
	return ""
}

// chooseScope takes the marks of an incremental pair, and narrows its scope if the last run's marks can be used.
func (c *Comparison) chooseScope(ctx context.Context) error {
	progress := &c.pass.checkpoint
	if c.options.Incremental == nil || progress.Coverage.Scope != drift.ScopeFull {
		return nil
	}
	marks, err := c.takeMarks(ctx, *c.options.Incremental)
	if reason, ok := errors.AsType[dataset.Untracked](err); ok {
		progress.Coverage.WhyFull = string(reason)
		return nil
	} else if err != nil {
		return err
	}
	progress.Marks, progress.Coverage.WhyFull = marks, c.whyFull()
	if progress.Coverage.WhyFull == "" {
		c.warnOfMovingFilter(marks)
		progress.Coverage = drift.Coverage{
			Scope: drift.ScopeIncremental, LastFull: c.pass.baseline.LastFull,
			ChangeColumn: cmp.Or(marks[mapping.Source].Column, marks[mapping.Target].Column),
		}
	}
	return nil
}

// readChanges compares the keys that have changed on either side, and those that the last run did not prove equal.
// Row versions do not show a delete, so with them it also compares which keys exist. It adds no finding if it returns
// a [dataset.Untracked] error.
func (c *Comparison) readChanges(ctx context.Context) error {
	k := c.newCandidates()
	defer k.sorter.Reset()
	var mu sync.Mutex
	add := func(key value.Cells) error {
		mu.Lock()
		defer mu.Unlock()
		if k.sorter.Len() > 2*c.maxCandidates() { // Both sides may report each key.
			return errManyChanges
		}
		return k.add(key)
	}
	if err := k.addAll(c.pass.baseline.Keys); err != nil {
		return err
	}
	keySets, err := c.findChangedKeys(ctx, add)
	var shared int64
	switch {
	case err != nil:
	case keySets != nil:
		shared, err = c.compareKeySets(keySets, add)
	case slices.ContainsFunc(c.pass.checkpoint.Marks, byVersions):
		shared, err = c.findOneSidedKeys(ctx, add)
	}
	if err != nil {
		return err
	}
	d := c.newDiffer(c.findings)
	defer d.close()
	err = c.compareCandidates(ctx, k, d)
	// With row versions on both sides, the keys that both have and that were not compared are still equal.
	if err == nil && c.pass.checkpoint.Coverage.ChangeColumn == "" {
		d.tally.agree(max(shared-d.tally.agreed.Equal-d.tally.drifted.Changed, 0))
	}
	return err
}

func byVersions(mark dataset.Mark) bool { return mark.Column == "" }

func byColumn(mark dataset.Mark) bool { return !byVersions(mark) }

// findChangedKeys visits the keys that have changed on either side, from both at once. It returns all the keys that
// each side now has, if those follow from the last run's.
func (c *Comparison) findChangedKeys(ctx context.Context, visit dataset.Sink) ([]dataset.KeySet, error) {
	from, to := c.pass.baseline.Marks, c.pass.checkpoint.Marks
	hasKeySets := len(c.pass.baseline.KeySets) == len(to) && c.countsKeys()
	keySets, known := make([]dataset.KeySet, len(to)), make([]bool, len(to))
	err := mapping.OnBothSides(ctx, func(ctx context.Context, n int) error {
		side := c.columns.Sides[n]
		return onSide(n, work.RetryCall(ctx, func() (err error) {
			if !hasKeySets {
				return side.Dataset.(dataset.Tracked).ChangedKeys(ctx, side.Selection, from[n], to[n], visit)
			}
			keySets[n], known[n], err = c.updateKeySet(ctx, n, visit)
			return err
		}))
	})
	if slices.Contains(known, false) {
		return nil, err
	}
	return keySets, err
}

// findOneSidedKeys visits the keys that only one side has, and counts those that both have.
func (c *Comparison) findOneSidedKeys(ctx context.Context, visit func(value.Cells) error) (shared int64, err error) {
	options := c.options
	options.KeysOnly, options.Incremental, options.State = true, nil, nil
	options.Which, options.Limit, options.Strategy = 0, 0, option.Auto
	options.Review = nil
	keys := New(c.env.WithoutDeadline(), options)
	if err := keys.Plan(ctx); err != nil {
		return 0, err
	}
	if err := keys.Read(ctx); err != nil {
		return 0, err
	}
	defer keys.findings.Release()
	c.sourceRows = keys.sourceRows
	return keys.Counts().Equal, keys.eachKey(keys.Differences(), differing, visit)
}

func (c *Comparison) warnOfMovingFilter(marks []dataset.Mark) {
	if i := slices.IndexFunc(marks, func(mark dataset.Mark) bool { return mark.MovingFilter }); i >= 0 {
		c.description.Warnings = append(c.description.Warnings, "the filter may depend on the time or on another table, "+
			"and only a full run sees a row that enters it with no newer "+marks[i].Column)
	}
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
		if mark.Column != "" && mark.Members == nil && !c.columns.Sides[n].Indexes(mark.Column) {
			c.description.Warnings = append(c.description.Warnings, fmt.Sprintf(
				"the %s has no index on %s, so each incremental run reads all of it", mapping.SideNames[n], mark.Column))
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
