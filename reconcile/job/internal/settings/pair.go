package settings

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/naming"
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

// Pair turns a job's settings into a [reconcile.Pair]. The caller adds the datasets, and the options that
// depend on the run, such as its row limit.
func Pair(given config.Pair) (pair reconcile.Pair, err error) {
	pair = reconcile.Pair{
		Key:       given.Key,
		Columns:   given.Columns,
		Ignore:    given.Ignore,
		Where:     given.Where,
		ChunkRows: given.ChunkRows,
		Structure: given.Structure != nil && *given.Structure,
		KeysOnly:  given.IsKeysOnly(),
	}
	if given.MinRows != nil {
		pair.MinRows = *given.MinRows
	}
	if err := given.CheckScope(); err != nil {
		return pair, err
	}
	if how := given.Incremental; given.IsIncremental() {
		pair.Incremental = &reconcile.Incremental{
			Column: how.Column, Overlap: reconcile.Overlap(how.Overlap), FullEvery: given.FullEvery,
		}
	}
	if given.Settle != nil {
		pair.Settle = *given.Settle
		if pair.Settle < 0 {
			return pair, config.Under("settle", errors.New("cannot be negative"))
		}
	}
	if err := CheckReading(given.SharedReading()); err != nil {
		return pair, err
	}
	pair.MatchNames, err = Choice(cmp.Or(given.MatchNames, "auto"), nameMatches)
	if err != nil {
		return pair, config.Under("match_names", err)
	}
	pair.Rules, err = Rules(given)
	if err != nil {
		return pair, err
	}
	pair.FailOn, err = parseDriftKinds(given.FailOn, failOnKinds)
	if err != nil {
		return pair, config.Under("fail_on", err)
	}
	pair.Which, err = parseDriftKinds(given.Which, whichKinds)
	if err != nil {
		return pair, config.Under("which", err)
	}
	if pair.Which == 0 && pair.FailOn&reconcile.InFlight != 0 {
		pair.Which = reconcile.Missing | reconcile.Changed | reconcile.Extra | reconcile.InFlight
	}
	if given.Strategy != "" {
		pair.Strategy, err = Choice(given.Strategy, strategies)
		if err != nil {
			return pair, config.Under("strategy", err)
		}
	}
	if given.Write != nil {
		pair.Write, err = writeOptions(*given.Write)
	}
	return pair, config.Under("write", err)
}

// Choice returns the value for a word, or an error that lists the valid words.
func Choice[T any](word string, choices map[string]T) (T, error) {
	choice, ok := choices[word]
	if !ok {
		return choice, fmt.Errorf("%q is not one of %s", word, strings.Join(slices.Sorted(maps.Keys(choices)), ", "))
	}
	return choice, nil
}

func parseDriftKinds(words []string, choices map[string]reconcile.Drift) (reconcile.Drift, error) {
	var all reconcile.Drift
	for _, word := range words {
		kind, err := Choice(word, choices)
		if err != nil {
			return 0, err
		}
		all |= kind
	}
	return all, nil
}

// Rules returns the rules, with those for globs first.
func Rules(given config.Pair) ([]reconcile.Rule, error) {
	var all []reconcile.Rule
	for _, column := range naming.GlobsFirst(given.Rules) {
		own := given.Rules[column]
		rule := reconcile.Rule{Column: column, Trim: own.Trim, IgnoreCase: own.IgnoreCase, Mask: own.Mask}
		if own.Tolerance != "" {
			var err error
			rule.Tolerance, err = value.ParseTolerance(own.Tolerance)
			if err != nil {
				return nil, config.Under("rules."+column+".tolerance", err)
			}
		}
		all = append(all, rule)
	}
	return all, nil
}

func writeOptions(w config.Write) (*reconcile.WriteOptions, error) {
	failIfExists, err := FailsIfExists(w.IfExists)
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

// FailsIfExists reads an if_exists setting, and reports whether an existing table is an error.
func FailsIfExists(ifExists string) (bool, error) {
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
	var limit config.Threshold
	err := limit.UnmarshalText([]byte(text))
	return (*reconcile.DeleteLimit)(&limit), err
}

// Spelling returns the way in which messages should name options for this job: as flags if it came from the command
// line, in which case it has no name, and otherwise as configuration keys.
func Spelling(job *config.Job) option.Spelling {
	if job.Name == "" {
		return option.Flags
	}
	return option.ConfigKeys
}
