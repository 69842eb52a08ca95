package report

import (
	"context"
	"io"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/internal/display"
	"github.com/reconcile/reconcile/reconcile/report/internal/textreport"
)

// WriteBrief prints what a report that went to a file, or that holds only rows, does not show at a glance: verdicts,
// cautions, writes and what was left out. It omits the errors. If the format holds only rows, the terms follow.
func (s Style) WriteBrief(ctx context.Context, w io.Writer, sections ...Section) error {
	return s.printer(w).Brief(Text.view(ctx, sections), s.Format != "" && !s.Format.TellsStatus())
}

// WritePlan prints the plan of one job: the facts about the job, then each pair's strategy and its reasons.
func (s Style) WritePlan(w io.Writer, job string, facts []string, pairs []reconcile.Explanation) error {
	return s.printer(w).Plan(job, facts, pairs)
}

// WriteList prints rows of text in aligned columns, under a header.
func (s Style) WriteList(w io.Writer, header []string, rows [][]string) error {
	return s.printer(w).List(header, rows)
}

func (s Style) printer(w io.Writer) *textreport.Printer { return textreport.New(w, s.Color, s.Width) }

// Harmless escapes every control character but the line feed, so that text cannot send commands to a terminal.
func Harmless(text string) string { return display.Harmless(text) }
