package reconcile

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/reconcile/reconcile/reconcile/value"
)

// indicatorColumn says which dataset a record of diff is from.
const indicatorColumn = "_merge"

var textType = value.Type{Kind: value.Text}

// analysisColumns follow the key in the result of analyze.
var analysisColumns = []Column{
	{Name: "status", Type: textType},
	{Name: "field", Type: textType, Nullable: true},
	{Name: "old_value", Type: textType, Nullable: true},
	{Name: "new_value", Type: textType, Nullable: true},
	{Name: "change_type", Type: textType},
}

// describeResult settles the result's columns, once the types are known.
func (c *Combination) describeResult() error {
	l := c.layout
	c.shown = c.shownColumns()
	for i := range l.columns {
		c.types = append(c.types, c.resultType(i))
	}
	for _, i := range c.shown {
		c.Columns = append(c.Columns, Column{Name: l.columns[i].name, Type: c.types[i], Nullable: !slices.Contains(l.key, i)})
	}
	switch c.Mode {
	case ModeDiff:
		if findName(l.names(), indicatorColumn) >= 0 {
			return fmt.Errorf("a dataset already has the column %[1]s: leave it out with --ignore %[1]s, or rename it with --map", indicatorColumn)
		}
		c.Columns = append(c.Columns, Column{Name: indicatorColumn, Type: value.Type{Kind: value.Text, Length: int64(len(rightOnly))}})
	case ModeAnalyze:
		for k, key := range c.Columns {
			if findName(columnNames(analysisColumns), key.Name) >= 0 {
				c.Columns[k].Name = "key_" + key.Name
			}
		}
		c.Columns = append(c.Columns, analysisColumns...)
	default:
	}
	return nil
}

func (c *Combination) shownColumns() (shown []int) {
	l := c.layout
	if c.Mode == ModeAnalyze {
		return l.key
	}
	for i, col := range l.columns {
		if slices.Contains(l.key, i) || len(c.suppliers(col)) > 0 && (c.Mode != ModeMerge || c.compared[i]) {
			shown = append(shown, i)
		}
	}
	if c.Mode == ModeAdded { // The records are the second dataset's, and so is the order of their columns.
		slices.SortStableFunc(shown, func(a, b int) int { return cmp.Compare(l.columns[a].at[1], l.columns[b].at[1]) })
	}
	return shown
}

// suppliers returns the sides from which the result takes a column's values.
func (c *Combination) suppliers(col column) (sides []*side) {
	for n, s := range c.layout.sides {
		if col.at[n] >= 0 && c.shows(n) {
			sides = append(sides, s)
		}
	}
	return sides
}

// resultType returns a type that holds a column's values from every side that supplies them.
func (c *Combination) resultType(i int) value.Type {
	col := c.layout.columns[i]
	sides := c.suppliers(col)
	if col.masked || len(sides) == 0 {
		return textType
	}
	wide := sides[0].columns[i].Type
	for _, s := range sides[1:] {
		wide = value.Widen(wide, s.columns[i].Type)
	}
	return wide
}
