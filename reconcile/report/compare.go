package report

import (
	"bufio"
	"context"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/reconcile/reconcile/reconcile"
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
		err = writeComparison(out, ",\n", summary)
	case Text:
		s.printer(out).comparison(summary, int64(listed))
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
		return writeComparison(w, "{", *result.Comparison)
	}
	t := s.printer(w)
	t.comparison(*result.Comparison, 0)
	t.paragraph(writeMark, pair{PairResult: result}.Written()...)
	return t.err
}

func (s Style) recordWriter(out *bufio.Writer, columns []reconcile.Column) (reconcile.RowWriter, error) {
	switch s.Format {
	case CSV:
		return s.Encoders.CSV(out, columns, false)
	case JSON:
		_, err := out.WriteString(`{"data":`)
		return &jsonRecords{objects: newObjectEncoder(columns), array: &jsonArray{out: out}, out: out}, err
	case JSONLines:
		return &jsonRecords{objects: newObjectEncoder(columns), out: out}, nil
	default:
		return &textRecords{printer: s.printer(out), columns: columns}, nil
	}
}

// writeComparison ends a JSON document with the summary.
func writeComparison(w io.Writer, before string, summary reconcile.Comparison) error {
	text, err := json.Marshal(summary, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err == nil {
		_, err = fmt.Fprintf(w, "%s\"comparison\":%s}\n", before, text)
	}
	return err
}
