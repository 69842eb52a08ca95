package report

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"
	"time"

	"github.com/reconcile/reconcile/reconcile"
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

// Section is the result of one job.
type Section struct {
	// Job is empty for a job made from flags.
	Job    string
	Result *reconcile.Result
	// Unlimited lists all the rows that the result holds, not just the format's [Format.Limit].
	Unlimited bool
	// NoLeft and NoRight drop the source's or the target's CSV line of a changed row.
	NoLeft, NoRight bool
}

// Write prints a report. For [SQL] it prints nothing: the script is written during the run.
func (s Style) Write(ctx context.Context, w io.Writer, sections ...Section) error {
	out := bufio.NewWriterSize(w, 64<<10)
	r := newReport(ctx, s.Format, sections)
	var err error
	switch s.Format {
	case Text:
		err = s.printer(out).report(r)
	case JSON:
		err = writeJSON(out, r)
	case JSONLines:
		err = writeJSONLines(out, r)
	case CSV:
		err = s.writeCSV(out, r)
	case HTML:
		err = writeHTML(out, r)
	case Markdown:
		err = writeMarkdown(out, r)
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
	r := newReport(ctx, s.Format, sections)
	failures := r.count(reconcile.StatusError)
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

// Status is the worst verdict in the sections.
func Status(sections ...Section) reconcile.Status {
	var all reconcile.Result
	for _, section := range sections {
		all.Pairs = append(all.Pairs, section.Result.Pairs...)
	}
	return all.Status()
}

// report is the pairs of all the sections. Its exported names are for the HTML template.
type report struct {
	Status reconcile.Status
	Pairs  []pair

	sections []Section
	// started and finished span all the sections. They are zero for a result from the history.
	started, finished time.Time
	version           string
	// notCounted is the total of the pairs' [reconcile.Summary.NotCounted], and counts that of their counts.
	notCounted int64
	counts     reconcile.Counts
}

// pair is one pair's result in a report. Its exported names are for the HTML template.
type pair struct {
	*reconcile.PairResult
	section Section
	// Title is the pair's name, prefixed with its job's if the report covers several jobs.
	Title string
	// rows yields the rows to list.
	rows iter.Seq2[reconcile.Finding, error]
}

func newReport(ctx context.Context, format Format, sections []Section) report {
	r := report{Status: Status(sections...), sections: sections}
	for _, section := range sections {
		limit := format.Limit()
		if section.Unlimited {
			limit = 0
		}
		r.started, r.version = cmp.Or(r.started, section.Result.Started), cmp.Or(r.version, section.Result.Version)
		r.finished = cmp.Or(section.Result.Finished, r.finished)
		for _, result := range section.Result.Pairs {
			rows := result.Rows()
			if format.forPeople() {
				rows = result.Sample(limit)
			}
			p := pair{PairResult: result, section: section, Title: result.Name}
			p.rows = p.firstRows(ctx, rows, limit)
			if len(sections) > 1 && section.Job != result.Name {
				p.Title = section.Job + "/" + result.Name
			}
			r.Pairs = append(r.Pairs, p)
			r.notCounted += p.NotCounted.Total()
			r.counts.Add(p.Counts)
		}
	}
	return r
}

// firstRows yields up to limit of some rows, or all if limit is 0. It checks for cancellation every 1,024 rows.
func (p pair) firstRows(
	ctx context.Context, rows iter.Seq2[reconcile.Finding, error], limit int,
) iter.Seq2[reconcile.Finding, error] {
	return func(yield func(reconcile.Finding, error) bool) {
		listed := 0
		for row, err := range rows {
			listed++
			if err == nil && listed%1024 == 0 {
				err = context.Cause(ctx)
			}
			if err != nil {
				err = fmt.Errorf("listing the rows of %s: %w", p.Name, err)
			}
			if !yield(row, err) || listed == limit {
				return
			}
		}
	}
}

func (r report) count(status reconcile.Status) (n int) {
	for _, p := range r.Pairs {
		if p.Status == status {
			n++
		}
	}
	return n
}

// keyColumns is the columns that identify a row: all of them where there is no key.
func (p pair) keyColumns() []int {
	if len(p.KeyColumns) > 0 {
		return p.KeyColumns
	}
	return p.keyFirst()
}

// keyFirst is the positions of all the columns, those of the key first.
func (p pair) keyFirst() []int {
	order := slices.Clone(p.KeyColumns)
	for i := range p.Columns {
		if !slices.Contains(p.KeyColumns, i) {
			order = append(order, i)
		}
	}
	return order
}
