package reconcile

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// plan settles the operation's columns and key.
func (c *Combination) plan(ctx context.Context) error {
	if err := c.op.Validate(); err != nil {
		return err
	}
	sides := make([]*side, len(c.op.Inputs))
	err := together(ctx, len(sides), func(ctx context.Context, n int) (err error) {
		if sides[n], err = describe(ctx, c.op.Inputs[n], true); err != nil {
			return err
		}
		return sides[n].absent
	})
	if err != nil {
		return err
	}
	if err := checkSharedFilter(ctx, c.op.Where, sides); err != nil {
		return err
	}
	for _, s := range sides {
		if !s.schema.Static {
			s.Where = AllOf(s.Where, c.op.Where)
		}
		name := s.label()
		for copies := 2; slices.Contains(c.Datasets, name); copies++ {
			name = fmt.Sprintf("%s_%d", s.label(), copies)
		}
		s.limiter = c.env.limiters[source]
		c.Datasets, c.Warnings = append(c.Datasets, name), append(c.Warnings, s.schema.Warnings...)
		if s.filtered() {
			c.LeftOut.Filtered = append(c.LeftOut.Filtered, name)
		}
	}
	c.layout = &layout{sides: sides, columns: matchColumns(sides)}
	if err := c.planColumns(); err != nil {
		return err
	}
	c.Key = c.layout.keyNames()
	for n := range sides {
		s := newKeyedSource(c.env.newLoader(c.layout, sides[n]), c.op.SkipMissingKeys)
		s.keysOnly = !c.shows(n)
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

func (c *Combination) planColumns() error {
	l, op := c.layout, &c.op
	// Where every dataset is an empty file, no name can be checked.
	lenient := len(l.columns) == 0
	if lenient {
		for _, name := range op.Key {
			l.columns = append(l.columns, column{name: name, at: slices.Repeat([]int{-1}, len(l.sides))})
		}
	}
	if err := l.applyMasks(op.Rules, lenient); err != nil {
		return err
	}
	if err := l.checkRenames(); err != nil {
		return err
	}
	wanted, err := l.mark("columns", op.Columns, lenient)
	if err != nil {
		return err
	}
	ignored, err := l.mark("ignore", op.Ignore, lenient)
	if err != nil {
		return err
	}
	if l.key, err = l.findKey(op.Key); err != nil {
		return err
	}
	if err := l.applyTypes(slices.ContainsFunc(l.sides, (*side).hollow)); err != nil {
		return err
	}
	if err := l.setDomains(op.Rules, lenient); err != nil {
		return err
	}
	fields := c.markFields()
	var compared []string
	for i, col := range l.columns {
		wanted[i] = (wanted[i] || len(op.Columns) == 0) && !ignored[i]
		if wanted[i] && fields[i] {
			compared = append(compared, col.name)
			continue
		}
		if !slices.Contains(l.key, i) {
			c.LeftOut.Columns = append(c.LeftOut.Columns, col.name)
		}
		if c.Mode == ModeAnalyze || c.Mode == ModeMerge {
			wanted[i] = false
		}
	}
	// The column that ranks the records is read even if the result leaves it out.
	newest, _, err := l.find("newest", op.Newest, lenient || op.Newest == "")
	if err != nil {
		return err
	}
	var newestName string
	if op.Newest != "" && len(newest) > 0 {
		wanted[newest[0]], newestName = true, l.columns[newest[0]].name
	}
	l.keep(wanted)
	c.newest = slices.IndexFunc(l.columns, func(col column) bool { return newestName != "" && col.name == newestName })
	c.markCompared(compared)
	l.bind()
	return l.prepareTyping()
}

// checkRenames refuses a rename that finds its column in none of the datasets that it is given for.
func (l *layout) checkRenames() error {
	for _, s := range l.sides {
		for _, from := range slices.Sorted(maps.Keys(s.Rename)) {
			if !slices.ContainsFunc(l.sides, func(other *side) bool {
				_, given := other.Rename[from]
				return given && (other.hollow() || findName(columnNames(other.schema.Columns), from) >= 0)
			}) {
				return unknownColumn("map", from, columnNames(s.schema.Columns))
			}
		}
	}
	return nil
}

// markFields returns, for each column, whether [Operation.Fields] picks it.
func (c *Combination) markFields() []bool {
	l, fields := c.layout, c.op.Fields
	if len(fields) > 0 && c.Mode != ModeDiff && c.Mode != ModeAnalyze && c.Mode != ModeMerge {
		c.warn("--compare-fields does nothing in mode %s, which compares only keys", c.Mode)
		fields = nil
	}
	marked := slices.Repeat([]bool{len(fields) == 0}, len(l.columns))
	for _, field := range fields {
		positions, _, _ := l.find("", field, true)
		if len(positions) == 0 {
			c.warn("no dataset has the field %q%s", field, DidYouMean(field, l.names()))
		}
		for _, i := range positions {
			marked[i] = true
		}
	}
	return marked
}

// markCompared leaves out the key, and for diff the columns that one dataset lacks, as pandas does.
func (c *Combination) markCompared(names []string) {
	var oneSided []string
	c.compared = make([]bool, len(c.layout.columns))
	for i, col := range c.layout.columns {
		c.compared[i] = slices.Contains(names, col.name) && !slices.Contains(c.layout.key, i)
		if c.compared[i] && c.Mode == ModeDiff && c.layout.lacking(col) >= 0 {
			c.compared[i], oneSided = false, append(oneSided, col.name)
		}
	}
	if len(oneSided) > 0 {
		c.warn("not compared, since only one dataset has them: %s", strings.Join(oneSided, ", "))
	}
}
