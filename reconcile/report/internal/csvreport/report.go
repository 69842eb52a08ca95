package csvreport

import (
	"slices"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/report/internal/view"
	"github.com/reconcile/reconcile/reconcile/value"
)

// NewEncoder starts a table with some columns.
type NewEncoder func(header []reconcile.Column) (reconcile.RowWriter, error)

// Write prints the rows as pandas' outer merge with indicator=True would, with a _merge column. Several pairs
// share one table, which has a leading _pair column and the columns of all of them.
func Write(r view.Report, newEncoder NewEncoder) error {
	var columns []reconcile.Column
	positionOf := map[string]int{}
	for _, p := range r.Pairs {
		for _, column := range p.Columns {
			if _, seen := positionOf[column.Name]; !seen {
				positionOf[column.Name] = len(columns)
				columns = append(columns, column)
			}
		}
	}
	if r.Count(reconcile.StatusError) == len(r.Pairs) {
		return nil // A header alone would read as agreement.
	}
	many := len(r.Pairs) > 1
	header := append(slices.Clip(columns), uniqueColumn("_merge", positionOf))
	if many {
		header = slices.Insert(header, 0, uniqueColumn("_pair", positionOf))
	}
	encoder, err := newEncoder(header)
	if err != nil {
		return err
	}
	defer encoder.Close()

	for _, p := range r.Pairs {
		lines := &csvLines{encoder: encoder, pair: p}
		if many {
			lines.sharedRow = make([]value.Value, len(columns))
			for _, column := range p.Columns {
				lines.positions = append(lines.positions, positionOf[column.Name])
			}
		}
		for row, err := range p.Listed {
			if err == nil {
				err = lines.row(row)
			}
			if err != nil {
				return err
			}
		}
	}
	return encoder.Commit()
}

// uniqueColumn returns a text column with the given name, prefixed with as many underscores as it takes to differ
// from the taken names.
func uniqueColumn(name string, taken map[string]int) reconcile.Column {
	if _, clash := taken[name]; clash {
		return uniqueColumn("_"+name, taken)
	}
	return reconcile.Column{Name: name, Type: value.Type{Kind: value.Text}}
}

// csvLines writes the rows of one pair.
type csvLines struct {
	encoder reconcile.RowWriter
	pair    view.Pair
	// sharedRow is set if several pairs share one table, and holds one of its rows. positions gives the position in
	// it of each column of this pair.
	sharedRow []value.Value
	positions []int
	cells     value.Cells
}

func (l *csvLines) row(row reconcile.Finding) error {
	if row.Status == reconcile.Equal {
		return l.line(row.Present(), "both")
	}
	changed := row.Status == reconcile.Changed
	if row.Status == reconcile.Missing || changed && !l.pair.Section.NoLeft {
		if err := l.line(row.Source, "left_only"); err != nil {
			return err
		}
	}
	if row.Status == reconcile.Extra || changed && !l.pair.Section.NoRight {
		return l.line(row.Target, "right_only")
	}
	return nil
}

func (l *csvLines) line(row value.Cells, indicator string) error {
	if l.sharedRow == nil {
		l.cells = append(l.cells[:0], row...)
	} else {
		for i, v := range row.All() {
			l.sharedRow[l.positions[i]] = v
		}
		l.cells = l.cells[:0].AppendString(value.Text, l.pair.Title)
		for _, v := range l.sharedRow {
			l.cells = l.cells.Append(v.Kind, v.Bytes)
		}
	}
	l.cells = l.cells.AppendString(value.Text, indicator)
	return l.encoder.Write(l.cells)
}
