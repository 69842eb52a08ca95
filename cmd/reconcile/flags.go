package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/job"
)

// datasetFlags say how datasets are read and compared, for diff, sync and compare.
type datasetFlags struct {
	renames, types, dateFormats, encodings   []string
	headers, footers, nulls, quotes, escapes []string
	tolerances, trim, ignoreCase, mask       []string
	constants, expressions, delimiters       []string
}

func (f *datasetFlags) bind(cmd *cobra.Command, j *config.Job) {
	flags := cmd.Flags()
	flags.StringSliceVar(&j.Columns, "columns", nil, "compare only these `columns`, by name or glob")
	flags.StringSliceVar(&j.Ignore, "ignore", nil, "neither compare nor write these `columns`")
	flags.StringSliceVar(&f.renames, "map", nil, "rename a column, as `from=to` or dataset:from=to")
	flags.StringArrayVar(&f.constants, "set", nil, "add a constant, as `column=value` or dataset:column=value")
	flags.StringArrayVar(&f.expressions, "compute", nil, "add a column, as `column=SQL` or dataset:column=SQL")
	flags.StringSliceVar(&f.tolerances, "tolerance", nil, "allow a gap: `column=amount`, such as 0.01, 1% or 2s")
	flags.StringSliceVar(&f.trim, "trim", nil, "ignore white space around the text of these `columns`")
	flags.StringSliceVar(&f.ignoreCase, "ignore-case", nil, "ignore letter case in these `columns`")
	flags.StringSliceVar(&f.mask, "mask", nil, "keep the values of these `columns` out of every output")
	flags.StringSliceVar(&f.types, "type", nil, "type a file's column, as `column=type` or dataset:column=type")
	flags.StringArrayVar(&f.dateFormats, "date-format", nil,
		"the `format` of a file's dates, such as DD/MM/YYYY or crm:DD/MM/YYYY")
	flags.StringArrayVar(&f.encodings, "encoding", nil,
		"the `charset` of a text file, such as windows-1252 or crm:utf-16")
	flags.StringArrayVar(&f.headers, "header", nil,
		"the `line` that names a file's columns, or none to pair them by position")
	flags.StringArrayVar(&f.footers, "skip-footer", nil, "leave out this `number` of rows at the end of a file")
	flags.StringArrayVar(&f.nulls, "null", nil, "the `text` that stands for NULL in a file, such as \\N")
	flags.StringArrayVar(&f.delimiters, "delimiter", nil, "the `character` between the fields of a text file, or tab")
	flags.StringArrayVar(&f.quotes, "quote", nil, "the `way` that a file quotes its fields: double or none")
	flags.StringArrayVar(&f.escapes, "escape", nil, "the `way` that a file escapes characters: backslash or none")
	flags.StringVar(&j.Where, "where", "", "filter every table by an `SQL` condition")
}

// fill copies the flags' values into the job. A value that starts with "name:" applies only to the dataset of that
// name.
func (f *datasetFlags) fill(j *config.Job, runner *job.Runner, datasets ...*config.Dataset) error {
	scopes := map[string][]*config.Reading{}
	for _, dataset := range datasets {
		name, err := runner.Name(*dataset, j.Dir)
		if err == nil { // Validation reports a bad address.
			scopes[name] = append(scopes[name], &dataset.Reading)
		}
	}
	if j.Compare == nil {
		scopes["source"], scopes["target"] = []*config.Reading{&j.Source.Reading}, []*config.Reading{&j.Target.Reading}
	}
	if j.Sources != nil {
		scopes["source"] = []*config.Reading{&j.Reading}
	}
	for _, flag := range []struct {
		name   string
		values []string
		set    func(*config.Reading, string) error
	}{
		{"map", f.renames, func(r *config.Reading, v string) error { return assign(&r.Map, v) }},
		{"set", f.constants, assignConstant},
		{"compute", f.expressions, func(r *config.Reading, v string) error { return assign(&r.Compute, v) }},
		{"type", f.types, func(r *config.Reading, v string) error { return assign(&r.Types, v) }},
		{"date-format", f.dateFormats, func(r *config.Reading, v string) error { r.DateFormat = v; return nil }},
		{"encoding", f.encodings, func(r *config.Reading, v string) error { r.Encoding = v; return nil }},
		{"header", f.headers, func(r *config.Reading, v string) error { r.Header = v; return nil }},
		{"skip-footer", f.footers, func(r *config.Reading, v string) error { r.SkipFooter = v; return nil }},
		{"null", f.nulls, func(r *config.Reading, v string) error { r.Null = append(r.Null, v); return nil }},
		{"delimiter", f.delimiters, func(r *config.Reading, v string) error { r.Delimiter = v; return nil }},
		{"quote", f.quotes, func(r *config.Reading, v string) error { r.Quote = v; return nil }},
		{"escape", f.escapes, func(r *config.Reading, v string) error { r.Escape = v; return nil }},
	} {
		for _, value := range flag.values {
			targets := []*config.Reading{&j.Reading}
			name, rest, scoped := strings.Cut(value, ":")
			if scoped && scopes[name] != nil {
				targets, value = scopes[name], rest
			}
			for _, options := range targets {
				if err := flag.set(options, value); err != nil {
					return fmt.Errorf("--%s: %w", flag.name, err)
				}
			}
		}
	}
	return f.fillRules(j)
}

func (f *datasetFlags) fillRules(j *config.Job) error {
	var tolerances map[string]string
	for _, value := range f.tolerances {
		if err := assign(&tolerances, value); err != nil {
			return fmt.Errorf("--tolerance: %w", err)
		}
	}
	rules := map[string]config.Rule{}
	maps.Copy(rules, j.Rules)
	for _, column := range slices.AppendSeq(slices.Concat(f.trim, f.ignoreCase, f.mask), maps.Keys(tolerances)) {
		rule := rules[column]
		rule.Tolerance = cmp.Or(tolerances[column], rule.Tolerance)
		rule.Trim = rule.Trim || slices.Contains(f.trim, column)
		rule.IgnoreCase = rule.IgnoreCase || slices.Contains(f.ignoreCase, column)
		rule.Mask = rule.Mask || slices.Contains(f.mask, column)
		rules[column] = rule
	}
	j.Rules = rules
	return nil
}

// assign parses column=value and replaces a map with a copy that has it.
func assign(into *map[string]string, assignment string) error {
	column, value, _ := strings.Cut(assignment, "=")
	if column == "" || value == "" {
		return fmt.Errorf("want column=value, not %q", assignment)
	}
	*into = config.WithEntry(*into, column, value)
	return nil
}

// assignConstant is [assign] for a constant, which may be empty.
func assignConstant(r *config.Reading, assignment string) error {
	column, value, found := strings.Cut(assignment, "=")
	if column == "" || !found {
		return fmt.Errorf("want column=value, not %q", assignment)
	}
	r.Set = config.WithEntry(r.Set, column, &value)
	return nil
}

// optionalCount returns the parser of a flag for a number that is nil unless it is given.
func optionalCount[T int | int64](into **T) func(string) error {
	return func(text string) error {
		var n count
		err := n.Set(text)
		*into = new(T(n))
		return err
	}
}

// optionalBool is [optionalCount] for a switch.
func optionalBool(into **bool) func(string) error {
	return func(text string) error {
		on, err := strconv.ParseBool(text)
		*into = &on
		return err
	}
}

func bindTuning(cmd *cobra.Command, tuning *config.Tuning) {
	flags := cmd.Flags()
	flags.Var((*count)(&tuning.Workers), "workers", "the pairs or ranges read at once")
	flags.Var((*count)(&tuning.MaxRowsPerSecond), "max-rows-per-second", "limit the rows read from each side")
	flags.TextVar(&tuning.Memory, "memory", config.Size(reconcile.DefaultMemory),
		"the `size` past which rows spill to disk")
	flags.StringVar((*string)(&tuning.TempDir), "temp-dir", "", "the `folder` that rows spill to")
}

// count is the value of a flag that takes a whole number that is not negative.
type count int

func (c *count) Set(text string) error {
	n, err := strconv.ParseUint(text, 10, strconv.IntSize-1)
	if err != nil {
		return errors.New("want a whole number that is not negative")
	}
	*c = count(n)
	return nil
}

func (c *count) String() string { return strconv.Itoa(int(*c)) }
func (c *count) Type() string   { return "N" }
