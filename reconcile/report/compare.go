package report

import (
	"bufio"
	"context"
	"io"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/report/internal/jsonreport"
	"github.com/reconcile/reconcile/reconcile/report/internal/view"
	"github.com/reconcile/reconcile/reconcile/value"
)

// RecordFormats lists the formats in which the result of compare is printed.
var RecordFormats = []string{string(Text), string(JSON), string(JSONLines), string(CSV)}

// WriteRecords prints the records of a compare job, and calls conflict for each conflict of a merge. It prints up to
// limit records, where 0 means all and [reconcile.NoRows] none. The records are data for other programs, so CSV
// values are written exactly, with no guard against spreadsheet formulas.
func (s Style) WriteRecords(
	ctx context.Context,
	w io.Writer,
	c *reconcile.Combination,
	limit int,
	conflict func(reconcile.Conflict) error,
) (reconcile.Comparison, error) {
	out := bufio.NewWriterSize(w, 64<<10)
	records, err := s.recordWriter(out, c.Columns)
	if err != nil {
		return reconcile.Comparison{}, err
	}
	defer records.Close()
	listed := 0
	summary, err := c.Each(ctx, func(record value.Cells) error {
		if limit != 0 && listed >= limit {
			return nil
		}
		listed++
		return records.Write(record)
	}, conflict)
	if err == nil {
		err = records.Commit()
	}
	if err != nil {
		return summary, err
	}
	switch s.Format {
	case JSON:
		err = jsonreport.WriteComparison(out, summary, true)
	case Text:
		err = s.printer(out).Comparison(summary, int64(listed), nil)
	default:
	}
	if err != nil {
		return summary, err
	}
	return summary, out.Flush()
}

// WriteComparison prints only the summary of a compare job, for one whose records were written to a file or table.
func (s Style) WriteComparison(w io.Writer, result *reconcile.PairResult) error {
	if s.Format == JSON {
		return jsonreport.WriteComparison(w, *result.Comparison, false)
	}
	return s.printer(w).Comparison(*result.Comparison, 0, view.Pair{PairResult: result}.Written())
}

func (s Style) recordWriter(out *bufio.Writer, columns []reconcile.Column) (reconcile.RowWriter, error) {
	switch s.Format {
	case CSV:
		return s.Encoders.CSV(out, columns, false)
	case JSON:
		return jsonreport.NewRecords(out, columns)
	case JSONLines:
		return jsonreport.NewRecordLines(out, columns), nil
	default:
		return s.printer(out).Records(columns), nil
	}
}

// ConflictWriter streams the conflicts of a merge as a JSON array.
type ConflictWriter = jsonreport.ConflictWriter

// NewConflictWriter returns a writer for conflicts whose key has the given columns.
func NewConflictWriter(w io.Writer, key []string) *ConflictWriter {
	return jsonreport.NewConflictWriter(w, key)
}
