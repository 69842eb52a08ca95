package open

import (
	"cmp"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// Tracer passes on the statements of a run. If the job masks any column, they lose all their values, as one cannot tell
// from SQL which column a value belongs to.
type Tracer struct {
	report func(dataset.Statement)
	masked bool
	// written is the user's own SQL.
	written []string
}

// NewTracer returns a tracer that calls report for each statement of a job.
func NewTracer(cfg *config.Config, job *config.Job, report func(dataset.Statement)) *Tracer {
	t := &Tracer{report: report}
	t.Add(cfg, job)
	return t
}

// Add takes note of a job's masks and SQL. Call it for each member of the job, before any of them runs.
func (t *Tracer) Add(cfg *config.Config, job *config.Job) {
	for _, given := range append(slices.Collect(maps.Values(job.Overrides)), job.Pair) {
		t.masked = t.masked || len(given.Masks()) > 0
		t.written = append(t.written, given.Where, given.SourceWhere, given.TargetWhere)
		t.written = slices.AppendSeq(t.written, maps.Values(given.Compute))
	}
	for _, datasets := range []iter.Seq2[string, config.Dataset]{job.Datasets(), maps.All(cfg.Datasets)} {
		for _, d := range datasets {
			t.written = append(t.written, d.Where, strings.TrimRight(d.Query, "; \t\r\n"))
			t.written = slices.AppendSeq(t.written, maps.Values(d.Compute))
		}
	}
}

func (t *Tracer) trace(statement dataset.Statement) {
	if t.masked {
		statement.SQL = withoutValues(statement.SQL, t.written)
	}
	t.report(statement)
}

// sqlToken matches a quoted name, a string, a word or a number. A string that is not closed runs to the end.
var sqlToken = regexp.MustCompile(`"[^"]*"|` + "`[^`]*`" + `|(?:'[^']*(?:'|$))+|(?i:(?:is |not )+null\b)` +
	`|[\pL_][\pL\w$]*|-?\.?\d[\w.]*(?:[+-]\d+)?`)

// withoutValues replaces each literal in a statement with a question mark. The SQL that the user wrote is taken out
// whole, since it may quote values in any of its engine's ways.
func withoutValues(statement string, written []string) string {
	written = slices.SortedFunc(slices.Values(written), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, text := range written {
		text = strings.TrimSpace(text)
		if text != "" {
			statement = strings.ReplaceAll(statement, text, "…")
		}
	}
	// Engines disagree on whether a string ends here, so what follows cannot be told from a value.
	if before, _, found := strings.Cut(statement, `\'`); found {
		statement = before
	}
	return sqlToken.ReplaceAllStringFunc(statement, func(token string) string {
		isWord := !strings.ContainsAny(token[:1], "'-.0123456789")
		if isWord && !slices.Contains([]string{"true", "false", "null"}, strings.ToLower(token)) {
			return token
		}
		return "?"
	})
}
