package report

import (
	"bufio"
	"context"
	"errors"
	"io"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/report/internal/csvreport"
	"github.com/reconcile/reconcile/reconcile/report/internal/htmlreport"
	"github.com/reconcile/reconcile/reconcile/report/internal/jsonreport"
	"github.com/reconcile/reconcile/reconcile/report/internal/markdownreport"
	"github.com/reconcile/reconcile/reconcile/report/internal/view"
)

// Style holds the options for printing a report.
type Style struct {
	Format Format
	// Color allows terminal colours in text.
	Color bool
	// Width is the number of terminal cells that a line of text may fill. 0 is a wide default.
	Width int
	// Raw leaves CSV text that a spreadsheet would run as a formula as it is.
	Raw      bool
	Encoders Encoders
}

// Encoders are the parts of the file formats that reports use.
type Encoders struct {
	// CSV writes a header and rows to w.
	CSV func(w io.Writer, columns []reconcile.Column, guardFormulas bool) (reconcile.RowWriter, error)
	// CreateFile starts a file that replaces path when it is committed.
	CreateFile func(path string) (File, error)
}

// File is an output that appears whole or not at all.
type File interface {
	io.Writer
	Commit() error
	// Close discards a file that was not committed.
	Close() error
}

// Section is the result of one job, with the choices of which rows to list.
type Section = view.Section

// Status is the worst verdict in the sections.
func Status(sections ...Section) reconcile.Status { return view.Status(sections...) }

// Write prints a report. For [SQL] it prints nothing: the script is written during the run.
func (s Style) Write(ctx context.Context, w io.Writer, sections ...Section) error {
	out := bufio.NewWriterSize(w, 64<<10)
	r := s.Format.view(ctx, sections)
	var err error
	switch s.Format {
	case Text:
		err = s.printer(out).Report(r)
	case JSON:
		err = jsonreport.Write(out, r)
	case JSONLines:
		err = jsonreport.WriteLines(out, r)
	case CSV:
		err = csvreport.Write(r, func(header []reconcile.Column) (reconcile.RowWriter, error) {
			return s.Encoders.CSV(out, header, !s.Raw)
		})
	case HTML:
		err = htmlreport.Write(out, r)
	case Markdown:
		err = markdownreport.Write(out, r)
	case SQL:
	}
	if err != nil {
		return err
	}
	return out.Flush()
}

// Save writes a report to a file and commits it. After a failure it keeps the
// earlier file rather than leave a script that is cut short, or an empty list
// of rows that would read as agreement.
func (s Style) Save(ctx context.Context, file File, sections ...Section) error {
	r := s.Format.view(ctx, sections)
	failures := r.Count(reconcile.StatusError)
	if failures > 0 && (s.Format == SQL || !s.Format.TellsStatus() && failures == len(r.Pairs)) {
		return nil
	}
	err := ctx.Err()
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		ctx = context.WithoutCancel(ctx) // A report on a run that timed out is still wanted.
	case err != nil:
		return context.Cause(ctx)
	}
	if err := s.Write(ctx, file, sections...); err != nil {
		return err
	}
	return file.Commit()
}
