package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/job"
	"github.com/reconcile/reconcile/reconcile/report"
)

// outputFlags say where a command's report goes, and in what form.
type outputFlags struct {
	format, out string
	// limit is nil unless the flag was given.
	limit *int
	raw   bool
}

func (f *outputFlags) bind(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.format, "format", "",
		"the report's `format`: text, json, jsonl, csv, html, markdown or sql (default: text, or by --out)")
	completeWith(cmd, "format", report.Formats...)
	flags.StringVar(&f.out, "out", "", "write the report to a `file`")
	const limitUsage = "list `N` rows for each pair (default: 20 in text and Markdown, 1,000 in HTML, else all)"
	flags.Func("limit", limitUsage, optionalCount(&f.limit))
	flags.BoolVar(&f.raw, "raw", false, "in CSV, put no ' before text that a spreadsheet would run as a formula")
}

func (f *outputFlags) chosenFormat() (report.Format, error) {
	format, err := report.ChooseFormat(f.format, f.out)
	if err != nil {
		return "", fmt.Errorf("--format: %w", err)
	}
	return format, nil
}

// runFunc runs one job, as [job.Runner.Run] does.
type runFunc func(context.Context, *config.Job, job.Options) *reconcile.Result

// report runs the jobs one after another, and prints one report on all of them. It returns nil only if the exit
// status should be 0.
func (a *app) report(
	ctx context.Context,
	runner *job.Runner,
	jobs []*config.Job,
	flags outputFlags,
	run runFunc,
) error {
	format, err := flags.chosenFormat()
	if err != nil {
		return err
	}
	// The file is made first, so that a bad path stops the command before it writes any row.
	var file report.File
	destination := writerFor(a.stdout, format)
	if flags.out != "" && !pathIsFile(flags.out, a.stdout) {
		if err := runner.ProtectInputs(flags.out, jobs...); err != nil {
			return fmt.Errorf("--out: %w", err)
		}
		file, err = encoders.CreateFile(flags.out)
		if err != nil {
			return fmt.Errorf("--out: %w", err)
		}
		defer file.Close()
		destination = file
	}
	opts := job.Options{DryRun: a.dryRun, Limit: format.Limit()}
	if format == report.SQL {
		opts.Script = destination
	}

	var sections []report.Section
	for i, j := range jobs {
		if flags.limit != nil {
			j.Limit = flags.limit
		}
		result := a.runWithProgress(ctx, j, opts, run)
		if i < len(jobs)-1 {
			result = spillResult(j, result)
		}
		defer result.Close()
		sections = append(sections, job.Section(j, result))
		if ctx.Err() != nil {
			break
		}
	}

	// A text report holds the errors, so they are not repeated where both streams go to one place.
	errorsShown := false
	if file != nil {
		err = report.Style{Format: format, Raw: flags.raw, Encoders: encoders}.Save(ctx, file, sections...)
	} else if format != report.Text || !onlyAnError(sections) {
		style := styleFor(a.stdout)
		style.Format, style.Raw = format, flags.raw
		err = style.Write(ctx, destination, sections...)
		errorsShown = err == nil && format == report.Text && sameFile(a.stdout, a.stderr)
	}
	if file != nil || !format.TellsStatus() {
		style := styleFor(a.stderr)
		style.Format = format
		_ = style.WriteBrief(ctx, a.stderr, sections...) // A failure here cannot be reported.
	}
	if !errorsShown {
		a.printFailures(ctx, sections)
	}
	return cmp.Or(err, context.Cause(ctx), statusError(report.Status(sections...)))
}

// pathIsFile reports whether path refers to an open file, as /dev/stdout does to standard output. Such a path must
// not be replaced, since that would lose what the file already holds.
func pathIsFile(path string, open *os.File) bool {
	named, _ := os.Stat(path)
	opened, _ := open.Stat()
	return os.SameFile(named, opened)
}

func sameFile(a, b *os.File) bool {
	first, _ := a.Stat()
	second, _ := b.Stat()
	return os.SameFile(first, second)
}

// runWithProgress runs a job under its memory limit and a progress bar.
func (a *app) runWithProgress(ctx context.Context, j *config.Job, opts job.Options, run runFunc) *reconcile.Result {
	limitMemory(j.Memory)
	opts.Meter = new(reconcile.Meter)
	// A log or an SQL script that is printed to the terminal during the run would garble the progress bar.
	_, toFile := opts.Script.(report.File)
	if !a.verbose && (opts.Script == nil || toFile || !isTerminal(a.stdout)) {
		defer a.showProgress(j.Name, opts.Meter)()
	}
	return run(ctx, j, opts)
}

// spillResult moves a result's rows from memory to disk, so that the next job has the whole memory budget.
func spillResult(j *config.Job, result *reconcile.Result) *reconcile.Result {
	if err := result.Spill(); err != nil {
		result.Close()
		return job.Failed(j.Name, fmt.Errorf("the job ran, but its report is lost: %w", err))
	}
	return result
}

// onlyAnError reports whether the run failed before it counted any row, so that a report
// would hold nothing but the error.
func onlyAnError(sections []report.Section) bool {
	pairs := sections[0].Result.Pairs
	return len(sections) == 1 && len(pairs) == 1 && pairs[0].Status == reconcile.StatusError &&
		pairs[0].Counts == reconcile.Counts{}
}

// printFailures prints the pairs' errors, except an interruption, which the command reports once.
func (a *app) printFailures(ctx context.Context, sections []report.Section) {
	for _, section := range sections {
		for _, pair := range section.Result.Pairs {
			if pair.Status != reconcile.StatusError || ctx.Err() != nil && errors.Is(pair.Err, context.Cause(ctx)) {
				continue
			}
			parts := []string{section.Job, pair.Name, pair.Error}
			if len(section.Result.Pairs) == 1 {
				parts[1] = ""
			}
			a.printError(strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": "))
		}
	}
}

// statusError returns the error that [execute] turns into the exit status for a run's status.
func statusError(status reconcile.Status) error {
	switch status {
	case reconcile.StatusError, reconcile.StatusIncomplete:
		return errReported
	case reconcile.StatusDrift:
		return errDrift
	default:
		return nil
	}
}
