package combine

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/internal/work"
	"github.com/reconcile/reconcile/reconcile/naming"
	"github.com/reconcile/reconcile/reconcile/option"
)

// plan reads the datasets' schemas, and works out the operation's columns and key.
func (c *Combination) plan(ctx context.Context) error {
	if err := c.op.Validate(c.run.Spelling); err != nil {
		return err
	}
	sides := make([]*mapping.Side, len(c.op.Inputs))
	err := work.Parallel(ctx, len(sides), func(ctx context.Context, n int) (err error) {
		// A rename need only apply to one of the datasets, which CheckRenames verifies below.
		const lenient = true
		sides[n], err = mapping.Describe(ctx, c.op.Inputs[n], lenient)
		if err != nil {
			return err
		}
		return sides[n].Absent
	})
	if err != nil {
		return err
	}
	c.columns = mapping.New(sides, option.MatchStrict, c.run.Spelling)
	if err := c.columns.CheckSharedFilter(ctx, c.op.Where); err != nil {
		return err
	}
	for _, s := range sides {
		if !s.Schema.Static {
			s.Where = dataset.AllOf(s.Where, c.op.Where)
		}
		name := s.Label()
		for copies := 2; slices.Contains(c.Datasets, name); copies++ {
			name = fmt.Sprintf("%s_%d", s.Label(), copies)
		}
		s.Limiter = c.run.Limiters[mapping.Source]
		c.Datasets = append(c.Datasets, name)
		c.Warnings = append(c.Warnings, s.Schema.Warnings...)
		if s.Filtered() {
			c.LeftOut.Filtered = append(c.LeftOut.Filtered, name)
		}
	}
	if err := c.planColumns(); err != nil {
		return err
	}
	c.Key = c.columns.KeyNames()
	for n := range sides {
		s := newKeyedSource(c.run, c.columns, sides[n])
		s.skipMissing, s.loader.KeysOnly = c.op.SkipMissingKeys, !c.shows(n)
		c.sources = append(c.sources, s)
	}
	return nil
}

// shows reports whether the result takes values from a dataset.
func (c *Combination) shows(n int) bool {
	switch c.Mode {
	case ModeAdded:
		return n == 1
	case ModeRemoved, ModeIntersect:
		return n == 0
	default:
		return true
	}
}

// planColumns narrows the mapping to the columns that must be read, and marks those that are compared or merged.
func (c *Combination) planColumns() error {
	m, op := c.columns, &c.op
	// Where every dataset is an empty file, no name can be checked.
	lenient := len(m.Columns) == 0
	if lenient {
		m.AddColumns(op.Key)
	}
	if err := m.CheckRenames(); err != nil {
		return err
	}
	wanted, err := m.Apply(mapping.Options{
		Key: op.Key, Columns: op.Columns, Ignore: op.Ignore, Rules: op.Rules,
		Lenient: lenient, LenientTypes: slices.ContainsFunc(m.Sides, (*mapping.Side).HasNoColumns),
	})
	if err != nil {
		return err
	}
	fields := c.markFields()
	var compared []string
	for i, col := range m.Columns {
		if wanted[i] && fields[i] {
			compared = append(compared, col.Name)
			continue
		}
		if !slices.Contains(m.Key, i) {
			c.LeftOut.Columns = append(c.LeftOut.Columns, col.Name)
		}
		if c.Mode == ModeAnalyze || c.Mode == ModeMerge {
			wanted[i] = false
		}
	}
	// The column that ranks the records is read even if the result leaves it out.
	newest, _, err := m.Find("newest", op.Newest, lenient || op.Newest == "")
	if err != nil {
		return err
	}
	var newestName string
	if op.Newest != "" && len(newest) > 0 {
		wanted[newest[0]], newestName = true, m.Columns[newest[0]].Name
	}
	if err := m.Narrow(wanted); err != nil {
		return err
	}
	c.newest = slices.IndexFunc(m.Columns, func(col mapping.Column) bool {
		return newestName != "" && col.Name == newestName
	})
	c.markCompared(compared)
	return nil
}

// markFields returns, for each column, whether [Operation.Fields] picks it.
func (c *Combination) markFields() []bool {
	m, fields := c.columns, c.op.Fields
	if len(fields) > 0 && c.Mode != ModeDiff && c.Mode != ModeAnalyze && c.Mode != ModeMerge {
		c.warn("--compare-fields does nothing in mode %s, which compares only keys", c.Mode)
		fields = nil
	}
	marked := slices.Repeat([]bool{len(fields) == 0}, len(m.Columns))
	for _, field := range fields {
		positions, _ := m.Match(field)
		if len(positions) == 0 {
			c.warn("no dataset has the field %q%s", field, naming.DidYouMean(field, m.Names()))
		}
		for _, i := range positions {
			marked[i] = true
		}
	}
	return marked
}

// markCompared marks the named columns as compared. It leaves out the key, and for diff the columns that one dataset
// lacks, as pandas does.
func (c *Combination) markCompared(names []string) {
	var oneSided []string
	c.compared = make([]bool, len(c.columns.Columns))
	for i, col := range c.columns.Columns {
		c.compared[i] = slices.Contains(names, col.Name) && !slices.Contains(c.columns.Key, i)
		if c.compared[i] && c.Mode == ModeDiff && c.columns.SideLacking(col) >= 0 {
			c.compared[i] = false
			oneSided = append(oneSided, col.Name)
		}
	}
	if len(oneSided) > 0 {
		c.warn("not compared, since only one dataset has them: %s", strings.Join(oneSided, ", "))
	}
}
