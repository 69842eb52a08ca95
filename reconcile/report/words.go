package report

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/dustin/go-humanize/english"

	"github.com/reconcile/reconcile/reconcile"
)

// The sentences that text and HTML share.

// Verdict sums up a pair in a few words.
func (p pair) Verdict() string {
	differing := p.differing()
	switch {
	case p.Status == reconcile.StatusError:
		return "could not tell"
	case p.Comparison != nil:
		return outcome(*p.Comparison)
	case p.Status == reconcile.StatusRepaired:
		return "repaired"
	case p.wrote() && p.Status == reconcile.StatusDrift:
		return "partly repaired, drift remains"
	case p.Schema.Absent != "":
		return absence(p.Schema)
	case p.Status == reconcile.StatusEqual && (differing > 0 || len(schemaDrift(p.Schema)) > 0):
		return "no drift of a kind that counts"
	case p.Status == reconcile.StatusEqual:
		return "equal"
	case differing == 1:
		return "1 row differs"
	case differing > 0:
		return counted(differing, "row") + " differ"
	}
	return "the columns differ"
}

func absence(schema reconcile.SchemaDiff) string {
	return "the " + schema.Absent + " has no such table"
}

func (p pair) differing() int64 { return p.Counts.Changed + p.Counts.Missing + p.Counts.Extra }

func (p pair) wrote() bool { return p.Writes.Written() > 0 }

// Compared reports whether the pair's counts mean anything.
func (p pair) Compared() bool {
	return p.Status != reconcile.StatusError && p.Comparison == nil && p.Schema.Absent == "" || p.Counts != reconcile.Counts{}
}

// SourceAddress stands in for the address that a table of the target alone lacks.
func (p pair) SourceAddress() string { return cmp.Or(p.Source, "(none)") }

// Method says how the pair was compared.
func (p pair) Method() string {
	return fmt.Sprintf("%s · %s · %s", matchedBy(p.Key), p.Strategy, elapsed(p.Seconds))
}

func matchedBy(key []string) string {
	if len(key) == 0 {
		return "no key, whole rows matched"
	}
	return "key " + strings.Join(key, ", ")
}

func elapsed(seconds float64) time.Duration {
	span := time.Duration(seconds * float64(time.Second))
	if span < time.Second {
		return max(span.Round(time.Millisecond), time.Millisecond)
	}
	return span.Round(100 * time.Millisecond)
}

// Written says what was written and what was only planned. It is empty for an audit.
func (p pair) Written() []string {
	var lines []string
	if p.CreateTable != "" && p.Planned == nil && (p.Status != reconcile.StatusError || p.wrote()) {
		lines = append(lines, "Created the table")
	}
	if done := listWrites(p.Writes, "inserted", "updated", "deleted", "rejected"); done != "" {
		lines = append(lines, done)
	}
	if p.Planned != nil {
		if planned := listWrites(*p.Planned, "to insert", "to update", "to delete", "to reject"); planned != "" {
			lines = append(lines, "Planned, not written: "+planned)
		}
		if p.CreateTable != "" {
			lines = append(lines, "Would create the table:\n"+p.CreateTable)
		}
	}
	if p.Undo != "" {
		lines = append(lines, "Undo script: "+p.Undo)
	}
	return lines
}

func listWrites(w reconcile.Writes, verbs ...string) string {
	var parts []string
	for i, rows := range []int64{w.Inserted, w.Updated, w.Deleted, w.Rejected} {
		if rows > 0 {
			parts = append(parts, counted(rows, "row")+" "+verbs[i])
		}
	}
	return strings.Join(parts, ", ")
}

// Cautions is what a reader must know besides the rows.
func (p pair) Cautions() []string {
	lines := schemaDrift(p.Schema)
	if n := p.Counts.DuplicateKeys; n > 0 && len(p.Key) > 0 {
		lines = append(lines, counted(n, "key")+" found more than once")
	}
	return append(lines, p.Warnings...)
}

func schemaDrift(schema reconcile.SchemaDiff) (lines []string) {
	for i, columns := range [][]string{schema.SourceOnly, schema.TargetOnly} {
		if len(columns) > 0 {
			lines = append(lines, fmt.Sprintf("%s only in the %s: %s",
				english.PluralWord(len(columns), "column", ""), [...]string{"source", "target"}[i], strings.Join(columns, ", ")))
		}
	}
	return lines
}

// Refusals gives the key and the reason of each rejected row that the result holds.
func (p pair) Refusals() (lines []string) {
	key := p.keyColumns()
	for _, rejection := range p.Rejections {
		var parts []string
		for i, v := range rejection.Key.All() {
			parts = append(parts, p.Columns[key[i]].Name+"="+show(v, textCellWidth))
		}
		lines = append(lines, strings.Join(parts, " ")+": "+rejection.Reason)
	}
	return lines
}

// unlisted says how many differing rows a list leaves out, if any.
func (p pair) unlisted(listed int64) string {
	if listed == 0 || listed >= p.differing() {
		return ""
	}
	return fmt.Sprintf("%s of %s listed; --limit and --which choose others", humanize.Comma(listed), counted(p.differing(), "differing row"))
}

// Tally counts the pairs by their verdicts.
func (r report) Tally() string {
	var parts []string
	for _, status := range []struct {
		is   reconcile.Status
		word string
	}{
		{reconcile.StatusEqual, "equal"}, {reconcile.StatusRepaired, "repaired"},
		{reconcile.StatusDrift, "with drift"}, {reconcile.StatusError, "failed"},
	} {
		if n := r.count(status.is); n > 0 {
			parts = append(parts, fmt.Sprint(n, " ", status.word))
		}
	}
	return counted(int64(len(r.Pairs)), "pair") + ": " + strings.Join(parts, ", ")
}

func counted(n int64, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return humanize.Comma(n) + " " + noun
}
