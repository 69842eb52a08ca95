package job

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/option"
	"github.com/reconcile/reconcile/reconcile/value"
)

var (
	failOnKinds = map[string]reconcile.Drift{
		"missing":   reconcile.Missing,
		"changed":   reconcile.Changed,
		"extra":     reconcile.Extra,
		"schema":    reconcile.SchemaDrift,
		"in_flight": reconcile.InFlight,
	}
	whichKinds = map[string]reconcile.Drift{
		"missing":   reconcile.Missing,
		"changed":   reconcile.Changed,
		"extra":     reconcile.Extra,
		"equal":     reconcile.Equal,
		"in_flight": reconcile.InFlight,
		// To pandas, a changed row is one left_only row and one right_only row.
		"left_only":  reconcile.Missing | reconcile.Changed,
		"right_only": reconcile.Extra | reconcile.Changed,
		"both":       reconcile.Equal,
	}
	nameMatches = map[string]reconcile.NameMatch{
		"auto": reconcile.MatchAuto, "loose": reconcile.MatchLoose, "strict": reconcile.MatchStrict,
	}
	strategies = map[string]reconcile.Strategy{
		"auto": reconcile.Auto, "ranges": reconcile.Ranges, "buckets": reconcile.Buckets,
		"scan": reconcile.Scan, "cluster": reconcile.Cluster,
	}
)

// pairOptions turns a job's settings into a [reconcile.Pair]. The caller adds the datasets, and the options that
// depend on the run, such as its row limit.
func pairOptions(settings config.Pair) (pair reconcile.Pair, err error) {
	pair = reconcile.Pair{
		Key:       settings.Key,
		Columns:   settings.Columns,
		Ignore:    settings.Ignore,
		Where:     settings.Where,
		ChunkRows: settings.ChunkRows,
		Structure: settings.Structure != nil && *settings.Structure,
		KeysOnly:  settings.IsKeysOnly(),
	}
	if settings.MinRows != nil {
		pair.MinRows = *settings.MinRows
	}
	if err := settings.CheckScope(); err != nil {
		return pair, err
	}
	if how := settings.Incremental; settings.IsIncremental() {
		pair.Incremental = &reconcile.Incremental{
			Column: how.Column, Overlap: reconcile.Overlap(how.Overlap), FullEvery: settings.FullEvery,
		}
	}
	if settings.Settle != nil {
		pair.Settle = *settings.Settle
		if pair.Settle < 0 {
			return pair, config.Under("settle", errors.New("cannot be negative"))
		}
	}
	if err := checkReadOptions(sharedReadOptions(settings)); err != nil {
		return pair, err
	}
	pair.MatchNames, err = parseChoice(cmp.Or(settings.MatchNames, "auto"), nameMatches)
	if err != nil {
		return pair, config.Under("match_names", err)
	}
	pair.Rules, err = rules(settings)
	if err != nil {
		return pair, err
	}
	pair.FailOn, err = parseDriftKinds(settings.FailOn, failOnKinds)
	if err != nil {
		return pair, config.Under("fail_on", err)
	}
	pair.Which, err = parseDriftKinds(settings.Which, whichKinds)
	if err != nil {
		return pair, config.Under("which", err)
	}
	if pair.Which == 0 && pair.FailOn&reconcile.InFlight != 0 {
		pair.Which = reconcile.Missing | reconcile.Changed | reconcile.Extra | reconcile.InFlight
	}
	if settings.Strategy != "" {
		pair.Strategy, err = parseChoice(settings.Strategy, strategies)
		if err != nil {
			return pair, config.Under("strategy", err)
		}
	}
	if settings.Write != nil {
		pair.Write, err = writeOptions(*settings.Write)
	}
	return pair, config.Under("write", err)
}

// parseChoice returns the value for a word, or an error that lists the valid words.
func parseChoice[T any](word string, choices map[string]T) (T, error) {
	choice, ok := choices[word]
	if !ok {
		return choice, fmt.Errorf("%q is not one of %s", word, strings.Join(slices.Sorted(maps.Keys(choices)), ", "))
	}
	return choice, nil
}

func parseDriftKinds(words []string, choices map[string]reconcile.Drift) (reconcile.Drift, error) {
	var all reconcile.Drift
	for _, word := range words {
		kind, err := parseChoice(word, choices)
		if err != nil {
			return 0, err
		}
		all |= kind
	}
	return all, nil
}

func rules(settings config.Pair) ([]reconcile.Rule, error) {
	var all []reconcile.Rule
	for _, column := range globsFirst(settings.Rules) {
		given := settings.Rules[column]
		rule := reconcile.Rule{Column: column, Trim: given.Trim, IgnoreCase: given.IgnoreCase, Mask: given.Mask}
		if given.Tolerance != "" {
			var err error
			rule.Tolerance, err = value.ParseTolerance(given.Tolerance)
			if err != nil {
				return nil, config.Under("rules."+column+".tolerance", err)
			}
		}
		all = append(all, rule)
	}
	return all, nil
}

// sharedReadOptions returns the read options that apply to all of a job's datasets, including the column types that
// its rules set.
func sharedReadOptions(settings config.Pair) config.Reading {
	types := map[string]string{}
	for column, rule := range settings.Rules {
		if rule.Type != "" {
			types[column] = rule.Type
		}
	}
	return mergeReadOptions(settings.Reading, config.Reading{Types: types})
}

func writeOptions(w config.Write) (*reconcile.WriteOptions, error) {
	failIfExists, err := parseIfExists(w.IfExists)
	if err != nil {
		return nil, config.Under("if_exists", err)
	}
	limit, err := deleteLimit(w.MaxDeletes)
	if err != nil {
		return nil, config.Under("max_deletes", err)
	}
	return &reconcile.WriteOptions{
		FailIfExists: failIfExists,
		Update:       w.Update,
		Delete:       w.Delete,
		MaxDeletes:   limit,
		NoKey:        w.NoKey,
		ToReplica:    w.ToReplica,
	}, nil
}

// parseIfExists reads an if_exists setting, and reports whether an existing table is an error.
func parseIfExists(ifExists string) (bool, error) {
	switch ifExists {
	case "", "append":
		return false, nil
	case "fail":
		return true, nil
	case "replace":
		return false, errors.New("replace is refused, because it drops the table; " +
			"append with update and delete makes the target equal, and keeps an undo script")
	}
	return false, fmt.Errorf("%q is not one of append, fail", ifExists)
}

func deleteLimit(text string) (*reconcile.DeleteLimit, error) {
	if text == "" {
		return nil, nil
	}
	if digits, isPercent := strings.CutSuffix(text, "%"); isPercent {
		percent, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
		if err == nil && percent >= 0 && percent <= 100 {
			return &reconcile.DeleteLimit{Percent: percent}, nil
		}
	} else {
		rows, err := strconv.ParseInt(text, 10, 64)
		if err == nil && rows >= 0 {
			return &reconcile.DeleteLimit{Rows: rows}, nil
		}
	}
	return nil, fmt.Errorf("want a number of rows, or a share from 0%% to 100%%, not %q", text)
}

func (r *Runner) undoDir() string {
	if r.Config.State == "" {
		return ""
	}
	return filepath.Join(string(r.Config.State), "undo")
}

func tuning(job *config.Job, opts Options) reconcile.Tuning {
	return reconcile.Tuning{
		Workers: job.Workers, Memory: int64(job.Memory), TempDir: string(job.TempDir),
		MaxRowsPerSecond: job.MaxRowsPerSecond, MaxRuntime: maxRuntime(job, opts),
		Meter: opts.Meter, Spelling: spelling(job),
	}
}

// spelling returns the way in which messages should name options for this job: as flags if it came from the command
// line, in which case it has no name, and otherwise as configuration keys.
func spelling(job *config.Job) option.Spelling {
	if job.Name == "" {
		return option.Flags
	}
	return option.ConfigKeys
}
