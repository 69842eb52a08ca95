package report

import (
	"strings"

	"github.com/reconcile/reconcile/reconcile"
)

// This file words verdicts. Reports, the history, the dashboard, alerts and logs all use it.

const (
	driftNotCounted = "drift not counted"
	noRowCompared   = "no row was compared"
)

// Label returns the word for a status. notCounted is the amount of drift that the fail_on setting excluded from it.
func Label(status reconcile.Status, notCounted int64) string {
	if Tone(status, notCounted) != status {
		return driftNotCounted
	}
	return string(status)
}

// Tone returns the status whose mark and colour a verdict is shown with. notCounted is the amount of drift that the
// fail_on setting excluded from the status; such drift is still shown as drift.
func Tone(status reconcile.Status, notCounted int64) reconcile.Status {
	if notCounted > 0 && (status == reconcile.StatusEqual || status == reconcile.StatusRepaired) {
		return reconcile.StatusDrift
	}
	return status
}

// Verdict sums up a pair in a few words. It says "equal" only of rows that were compared and found equal.
func Verdict(s reconcile.Summary) string {
	switch {
	case s.Status == reconcile.StatusError:
		return "could not tell"
	case s.Comparison != nil:
		return describeComparison(*s.Comparison)
	case s.NotCounted.Total() > 0:
		return describeOutcome(s) + "; " + notCounted(s)
	case comparedNothing(s) && s.Status != reconcile.StatusEqual:
		return describeOutcome(s) + "; " + noRowCompared
	}
	return describeOutcome(s)
}

func describeOutcome(s reconcile.Summary) string {
	drifted := Tone(s.Status, s.NotCounted.Total()) == reconcile.StatusDrift
	before := differing(s.Counts)
	switch {
	case drifted && s.CountsAfter != nil && before == 0 && differing(*s.CountsAfter) > 0:
		return rowsDiffer(differing(*s.CountsAfter)) + " after the run's writes, though none did before"
	case drifted && (s.Writes.Written() > 0 || s.Status == reconcile.StatusRepaired):
		return "partly repaired, drift remains"
	case s.Status == reconcile.StatusRepaired:
		return "repaired" + inWindow(s)
	case s.Schema.Absent != "":
		return describeAbsentTable(s.Schema)
	case drifted && before > 0:
		return rowsDiffer(before)
	case drifted:
		return "the columns differ"
	case before > 0:
		return "equal" + inWindow(s) + " after the run's writes, though not before"
	case comparedNothing(s):
		return noRowCompared + ": " + whyNoRows(s)
	}
	return "equal" + inWindow(s)
}

func inWindow(s reconcile.Summary) string {
	if s.Since == nil {
		return ""
	}
	return " in the recent rows"
}

// comparedNothing reports whether two tables were read, and gave no row.
func comparedNothing(s reconcile.Summary) bool {
	none := reconcile.Counts{}
	return s.Status != reconcile.StatusError && s.Comparison == nil && s.Schema.Absent == "" &&
		s.Counts == none && (s.CountsAfter == nil || *s.CountsAfter == none)
}

func whyNoRows(s reconcile.Summary) string {
	switch {
	case s.Since != nil:
		return "none is recent"
	case len(s.LeftOut.Filtered) > 0:
		return "the filter matched none"
	}
	return "both sides are empty"
}

func differing(c reconcile.Counts) int64 { return rowDrift(c).Total() }

func rowDrift(c reconcile.Counts) reconcile.Amounts {
	return reconcile.Amounts{Changed: c.Changed, Missing: c.Missing, Extra: c.Extra}
}

func rowsDiffer(rows int64) string {
	if rows == 1 {
		return "1 row differs"
	}
	return countOf(rows, "row") + " differ"
}

func notCounted(s reconcile.Summary) string {
	if s.Schema.Absent == "" || s.NotCounted.Schema == 0 {
		return "not counted: " + listDrift(s.NotCounted)
	}
	s.NotCounted.Schema = 0
	return strings.TrimSuffix("not counted: the absent table, "+listDrift(s.NotCounted), ", ")
}

func listDrift(a reconcile.Amounts) string {
	var parts []string
	nouns := []string{"changed row", "missing row", "extra row", "unpaired column"}
	for i, n := range []int64{a.Changed, a.Missing, a.Extra, a.Schema} {
		if n > 0 {
			parts = append(parts, countOf(n, nouns[i]))
		}
	}
	return strings.Join(parts, ", ")
}

// The groups in which a report on many pairs counts them.
const (
	groupEqual      = "equal"
	groupRecent     = "equal in the recent rows"
	groupNoRows     = "with no row compared"
	groupRepaired   = "repaired"
	groupNotCounted = "with " + driftNotCounted
	groupDrift      = "with drift"
	groupFailed     = "failed"
)

var tallyGroups = []string{
	groupEqual, groupRecent, groupNoRows, groupRepaired, groupNotCounted, groupDrift, groupFailed,
}

func tallyGroup(s reconcile.Summary) string {
	switch {
	case s.Status == reconcile.StatusError:
		return groupFailed
	case s.Status == reconcile.StatusDrift:
		return groupDrift
	case s.NotCounted.Total() > 0:
		return groupNotCounted
	case s.Status == reconcile.StatusRepaired:
		return groupRepaired
	case comparedNothing(s):
		return groupNoRows
	case s.Since != nil:
		return groupRecent
	}
	return groupEqual
}
