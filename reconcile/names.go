package reconcile

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/option"
)

// How names are paired.
type (
	// NameMatch says what may be done with tables or columns whose names differ in underscores or spaces.
	NameMatch = option.NameMatch
	// LoosePair is two such tables or columns.
	LoosePair = drift.LoosePair
)

// The ways to match names. The zero value, MatchAuto, compares loose pairs and appends through them.
const (
	MatchAuto   = option.MatchAuto
	MatchLoose  = option.MatchLoose
	MatchStrict = option.MatchStrict
)

// loosePairs lists the tables and the compared columns that were paired by their loose names.
func (p *pairRun) loosePairs() (pairs []LoosePair) {
	columns := cmp.Or(p.written.Mapping(), p.comparison.Mapping())
	if columns == nil {
		return nil
	}
	if p.pair.PairedLoosely {
		source, target := columns.Sides[mapping.Source].Schema, columns.Sides[mapping.Target].Schema
		pairs = append(pairs, LoosePair{Kind: drift.LooseTable, Source: source.Name, Target: target.Name})
	}
	for _, names := range columns.LoosePairs() {
		pairs = append(pairs,
			LoosePair{Kind: drift.LooseColumn, Source: names[mapping.Source], Target: names[mapping.Target]})
	}
	return pairs
}

// checkLooseWrites refuses to change existing rows on the strength of names that are only alike.
func (p *pairRun) checkLooseWrites() error {
	loose, write := p.loosePairs(), p.pair.Write
	if len(loose) == 0 || p.pair.MatchNames == MatchLoose || !write.Update && !write.Delete {
		return nil
	}
	return p.env.Spelling.Errorf("nothing was written: the %s %q is paired with %q only by a similar name; "+
		"if such pairs are right, allow updates and deletes through them with --match-names loose",
		loose[0].Kind, loose[0].Source, loose[0].Target)
}

// addNames adds to a summary its loose pairs, and advice on what has no partner.
func (p *pairRun) addNames(s *Summary) {
	s.Schema.LooseNames = p.loosePairs()
	advice := p.pair.Advice
	if columns := p.comparison.Mapping(); columns != nil && advice == "" {
		advice = columns.SuggestRenames(s.Schema.SourceOnly, s.Schema.TargetOnly)
	}
	if advice != "" && p.task.Err == nil {
		s.Warnings = append(s.Warnings, advice)
	}
}

// advise adds the caller's advice to the error for a table that does not exist.
func (p *pairRun) advise(err error) error {
	if p.pair.Advice == "" || !errors.Is(err, ErrAbsent) {
		return err
	}
	return fmt.Errorf("%w; %s", err, p.pair.Advice)
}
