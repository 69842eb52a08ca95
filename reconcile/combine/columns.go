package combine

import (
	"cmp"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/naming"
	"github.com/reconcile/reconcile/reconcile/value"
)

// indicatorColumn says which dataset a record of diff is from.
const indicatorColumn = "_merge"

var textType = value.Type{Kind: value.Text}

// analysisColumns follow the key in the result of analyze.
var analysisColumns = []dataset.Column{
	{Name: "status", Type: textType},
	{Name: "field", Type: textType, Nullable: true},
	{Name: "old_value", Type: textType, Nullable: true},
	{Name: "new_value", Type: textType, Nullable: true},
	{Name: "change_type", Type: textType},
}

// describeResult works out the result's columns. The types of the files' text must be resolved first.
func (c *Combination) describeResult() error {
	m := c.columns
	c.shown = c.shownColumns()
	for i := range m.Columns {
		c.types = append(c.types, c.resultType(i))
	}
	for _, i := range c.shown {
		column := dataset.Column{Name: m.Columns[i].Name, Type: c.types[i], Nullable: !slices.Contains(m.Key, i)}
		c.Columns = append(c.Columns, column)
	}
	switch c.Mode {
	case ModeDiff:
		if naming.Find(m.Names(), indicatorColumn) >= 0 {
			return c.run.Spelling.Errorf(
				"a dataset already has the column %[1]s: leave it out with --ignore %[1]s, or rename it with --map",
				indicatorColumn,
			)
		}
		indicatorType := value.Type{Kind: value.Text, Length: int64(len(rightOnly))}
		c.Columns = append(c.Columns, dataset.Column{Name: indicatorColumn, Type: indicatorType})
	case ModeAnalyze:
		for k, key := range c.Columns {
			if naming.Find(dataset.ColumnNames(analysisColumns), key.Name) >= 0 {
				c.Columns[k].Name = "key_" + key.Name
			}
		}
		c.Columns = append(c.Columns, analysisColumns...)
	default:
	}
	return nil
}

// shownColumns returns the positions in the mapping of the columns that the result shows, in the result's order.
func (c *Combination) shownColumns() (shown []int) {
	m := c.columns
	if c.Mode == ModeAnalyze {
		return m.Key
	}
	for i, col := range m.Columns {
		if slices.Contains(m.Key, i) || len(c.sidesShown(col)) > 0 && (c.Mode != ModeMerge || c.compared[i]) {
			shown = append(shown, i)
		}
	}
	if c.Mode == ModeAdded { // The records are the second dataset's, and so is the order of their columns.
		slices.SortStableFunc(shown, func(a, b int) int {
			return cmp.Compare(m.Columns[a].Positions[1], m.Columns[b].Positions[1])
		})
	}
	return shown
}

// sidesShown returns the sides from which the result takes a column's values.
func (c *Combination) sidesShown(col mapping.Column) (sides []*mapping.Side) {
	for n, s := range c.columns.Sides {
		if col.Positions[n] >= 0 && c.shows(n) {
			sides = append(sides, s)
		}
	}
	return sides
}

// resultType returns a type that holds a column's values from every side that supplies them.
func (c *Combination) resultType(i int) value.Type {
	col := c.columns.Columns[i]
	sides := c.sidesShown(col)
	if col.Masked || len(sides) == 0 {
		return textType
	}
	wide := sides[0].Columns[i].Type
	for _, s := range sides[1:] {
		wide = value.Widen(wide, s.Columns[i].Type)
	}
	return wide
}
