package report

import (
	"io"
	"slices"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

// writeCSV prints what pandas' outer merge with an indicator gives. Several
// pairs make one table, with a leading _pair and the columns of them all.
func (s Style) writeCSV(out io.Writer, r report) error {
	var columns []reconcile.Column
	place := map[string]int{}
	for _, p := range r.Pairs {
		for _, column := range p.Columns {
			if _, seen := place[column.Name]; !seen {
				place[column.Name] = len(columns)
				columns = append(columns, column)
			}
		}
	}
	if r.count(reconcile.StatusError) == len(r.Pairs) {
		return nil // A header alone would read as agreement.
	}
	many := len(r.Pairs) > 1
	header := append(slices.Clip(columns), marker("_merge", place))
	if many {
		header = slices.Insert(header, 0, marker("_pair", place))
	}
	encoder, err := s.Encoders.CSV(out, header, !s.Raw)
	if err != nil {
		return err
	}
	defer encoder.Close()

	for _, p := range r.Pairs {
		lines := &csvLines{encoder: encoder, pair: p}
		if many {
			lines.spread = make([]value.Value, len(columns))
			for _, column := range p.Columns {
				lines.places = append(lines.places, place[column.Name])
			}
		}
		for row, err := range p.rows {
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

// marker returns a text column whose name, with more underscores before it if need be, is not taken.
func marker(name string, taken map[string]int) reconcile.Column {
	if _, clash := taken[name]; clash {
		return marker("_"+name, taken)
	}
	return reconcile.Column{Name: name, Type: value.Type{Kind: value.Text}}
}

// csvLines writes the rows of one pair.
type csvLines struct {
	encoder reconcile.RowWriter
	pair    pair
	// spread is a line of a table that several pairs share, and places says where this pair's cells go in it.
	spread []value.Value
	places []int
	cells  value.Cells
}

func (l *csvLines) row(row reconcile.Finding) error {
	if row.Status == reconcile.Equal {
		return l.line(row.Present(), "both")
	}
	changed := row.Status == reconcile.Changed
	if row.Status == reconcile.Missing || changed && !l.pair.section.NoLeft {
		if err := l.line(row.Source, "left_only"); err != nil {
			return err
		}
	}
	if row.Status == reconcile.Extra || changed && !l.pair.section.NoRight {
		return l.line(row.Target, "right_only")
	}
	return nil
}

func (l *csvLines) line(row value.Cells, indicator string) error {
	if l.spread == nil {
		l.cells = append(l.cells[:0], row...)
	} else {
		for i, v := range row.All() {
			l.spread[l.places[i]] = v
		}
		l.cells = l.cells[:0].AppendString(value.Text, l.pair.Title)
		for _, v := range l.spread {
			l.cells = l.cells.Append(v.Kind, v.Bytes)
		}
	}
	l.cells = l.cells.AppendString(value.Text, indicator)
	return l.encoder.Write(l.cells)
}
