package compose

import (
	"context"
	"slices"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Limit returns the rows of a file whose columns hold one of some tuples. It does for a file what the condition from a
// [dataset.Matcher] does for a table. Every selection must have those columns.
func Limit(file dataset.Dataset, columns []string, tuples []value.Cells) dataset.Dataset {
	return limited{file, columns, tuples}
}

type limited struct {
	dataset.Dataset
	columns []string
	tuples  []value.Cells
}

func (l limited) Scan(ctx context.Context, sel dataset.Selection, sink dataset.Sink) error {
	templates := make([]template, len(l.tuples))
	for i, tuple := range l.tuples {
		for _, name := range sel.Columns {
			from := origin{column: name}
			if at := slices.Index(l.columns, name); at >= 0 {
				from = origin{constant: tuple.At(at)}
			}
			templates[i] = append(templates[i], from)
		}
	}
	var scratch []byte
	return l.Dataset.Scan(ctx, sel, func(row value.Cells) error {
		if !slices.ContainsFunc(templates, func(t template) bool { return t.fits(row, &scratch) }) {
			return nil
		}
		return sink(row)
	})
}
