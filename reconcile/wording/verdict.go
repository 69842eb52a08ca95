package wording

import (
	"strings"

	"github.com/reconcile/reconcile/reconcile"
)

// DriftNotCounted is the [Label] of a pair or a run whose drift the fail_on setting lets pass.
const DriftNotCounted = "drift not counted"

const (
	unfinished    = "the pass is unfinished"
	noRowCompared = "no row was compared"
)

// Label returns the word for a status. notCounted is the amount that the fail_on setting excluded from it.
func Label(status reconcile.Status, notCounted int64, counts reconcile.Counts) string {
	switch {
	case counts.Accepted > 0 && Tone(status, notCounted) == reconcile.StatusEqual:
		return "accepted"
	case notCounted == 0 || !passes(status):
		return strings.ReplaceAll(string(status), "_", " ")
	case notCounted == counts.InFlight:
		return "in flight"
	}
	return DriftNotCounted
}

func passes(status reconcile.Status) bool {
	return status == reconcile.StatusEqual || status == reconcile.StatusKeysMatch || status == reconcile.StatusRepaired
}

// Tone returns the status whose mark and colour a verdict is shown with. notCounted is the amount that the fail_on
// setting excluded from the status. Whatever is not proved is shown as drift is.
func Tone(status reconcile.Status, notCounted int64) reconcile.Status {
	switch {
	case notCounted > 0 && passes(status), status == reconcile.StatusIncomplete:
		return reconcile.StatusDrift
	case status == reconcile.StatusKeysMatch:
		return reconcile.StatusEqual
	}
	return status
}

// Verdict sums up a pair in a few words. It says "equal" only of rows that were compared and found equal.
func Verdict(s reconcile.Summary) string {
	switch {
	case s.Status == reconcile.StatusError:
		return "could not tell"
	case s.Comparison != nil:
		return Comparison(*s.Comparison)
	}
	parts := []string{describeOutcome(s)}
	if uncountedDrift(s) > 0 {
		parts = append(parts, notCounted(s))
	} else if comparedNothing(s) && !agrees(s) {
		parts = append(parts, noRowCompared)
	}
	if s.Unfinished && s.Status != reconcile.StatusIncomplete {
		parts = append(parts, unfinished)
	}
	if s.Counts.InFlight > 0 {
		parts = append(parts, Count(s.Counts.InFlight, "row")+" in flight")
	}
	if s.Counts.Accepted > 0 {
		parts = append(parts, Count(s.Counts.Accepted, "differing row")+" accepted")
	}
	return strings.Join(parts, "; ")
}

func agrees(s reconcile.Summary) bool {
	return s.Status == reconcile.StatusEqual || s.Status == reconcile.StatusKeysMatch
}

// uncountedDrift is the amount of drift that the fail_on setting excluded from the status.
func uncountedDrift(s reconcile.Summary) int64 { return s.NotCounted.Total() - s.NotCounted.InFlight }

func describeOutcome(s reconcile.Summary) string {
	drifted := s.Status == reconcile.StatusDrift || uncountedDrift(s) > 0
	before := s.Counts.Differing().Total()
	switch {
	case s.Status == reconcile.StatusIncomplete:
		return unfinished
	case drifted && s.CountsAfter != nil && before == 0 && s.CountsAfter.Differing().Total() > 0:
		return rowsDiffer(s.CountsAfter.Differing().Total()) + " after the run's writes, though none did before"
	case drifted && (s.Writes.Written() > 0 || s.Status == reconcile.StatusRepaired):
		return describePartialRepair(s)
	case s.Status == reconcile.StatusRepaired:
		return "repaired" + inScope(s)
	case s.Schema.Absent != "":
		return AbsentTable(s.Schema)
	case drifted && before > 0:
		return rowsDiffer(before) + alsoStructure(s)
	case len(s.Schema.Structure) > 0:
		return "the structure differs"
	case s.Counts.InFlight > 0 && len(s.Schema.SourceOnly)+len(s.Schema.TargetOnly) == 0:
		return "no lasting difference" + inScope(s)
	case drifted:
		return "the columns differ"
	case before > 0:
		return agreement(s) + " after the run's writes, though not before"
	case comparedNothing(s):
		return noRowCompared + ": " + whyNoRows(s)
	}
	return agreement(s)
}

// describePartialRepair names what is left where that is only what a warehouse may have on purpose.
func describePartialRepair(s reconcile.Summary) string {
	left := s.RowsLeft()
	var rest []string
	if left.Extra > 0 {
		rest = append(rest, "the extra rows")
	}
	if len(s.Schema.TargetOnly) > 0 {
		rest = append(rest, "the unpaired columns")
	}
	if rest == nil || left.Missing+left.Changed+s.Writes.Rejected > 0 || s.Unfinished ||
		len(s.Schema.Structure)+len(s.Schema.SourceOnly) > 0 {
		return "partly repaired, drift remains"
	}
	return "repaired" + inScope(s) + " but for " + strings.Join(rest, " and ")
}

func alsoStructure(s reconcile.Summary) string {
	if len(s.Schema.Structure) == 0 {
		return ""
	}
	return ", and so does the structure"
}

func agreement(s reconcile.Summary) string {
	if s.Counts.Accepted > 0 {
		return "no drift" + inScope(s)
	}
	if s.Scope == reconcile.ScopeKeys {
		return "the keys match"
	}
	return "equal" + inScope(s)
}

// inScope qualifies a verdict that stands for only some of the rows.
func inScope(s reconcile.Summary) string {
	switch {
	case s.Since != nil:
		return " in the recent rows"
	case s.ChangeColumn != "":
		return " in the changed rows"
	}
	return ""
}

// comparedNothing reports whether two tables were read, and gave no row.
func comparedNothing(s reconcile.Summary) bool {
	none := reconcile.Counts{}
	return s.Status != reconcile.StatusError && s.Comparison == nil && s.Schema.Absent == "" &&
		!s.Unfinished && s.Counts == none && (s.CountsAfter == nil || *s.CountsAfter == none)
}

func whyNoRows(s reconcile.Summary) string {
	switch {
	case s.Since != nil:
		return "none is recent"
	case s.ChangeColumn != "":
		return "none has changed"
	case len(s.LeftOut.Filtered)+len(s.LeftOut.Constants) > 0:
		return "the filter matched none"
	}
	return "both sides are empty"
}

func rowsDiffer(rows int64) string {
	if rows == 1 {
		return "1 row differs"
	}
	return Count(rows, "row") + " differ"
}

func notCounted(s reconcile.Summary) string {
	var first string
	switch {
	case s.NotCounted.Schema == 0:
	case len(s.Schema.Structure) > 0:
		first, s.NotCounted.Schema = "the structure, ", s.NotCounted.Schema-int64(len(s.Schema.Structure))
	case s.Schema.Absent != "":
		first, s.NotCounted.Schema = "the absent table, ", 0
	}
	return strings.TrimSuffix("not counted: "+first+Amounts(s.NotCounted), ", ")
}

// Comparison sums up the result of a compare job.
func Comparison(c reconcile.Comparison) string {
	return string(c.Mode) + " on " + strings.Join(c.Key, ", ") + ": " + Count(c.Stats.Records, "record")
}
