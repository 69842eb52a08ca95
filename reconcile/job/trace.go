package job

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// tracer returns the function that a run's connections tell of their statements, or nil. If the job masks any column,
// the statements lose all their values, as one cannot tell from SQL which column a value belongs to.
func (run *jobRun) tracer() func(dataset.Statement) {
	if run.Trace == nil {
		return nil
	}
	masked := slices.ContainsFunc(run.allSettings(), func(p config.Pair) bool { return len(masks(p)) > 0 })
	return func(statement dataset.Statement) {
		if masked {
			written := run.writtenSQL()
			for _, member := range run.pools.members { // They may share the pool.
				written = append(written, member.writtenSQL()...)
			}
			statement.SQL = withoutValues(statement.SQL, written)
		}
		run.Trace(run.job.Name, statement)
	}
}

// allSettings returns the job's overrides and its own settings.
func (run *jobRun) allSettings() []config.Pair {
	return append(slices.Collect(maps.Values(run.job.Overrides)), run.job.Pair)
}

// writtenSQL returns the user's own SQL.
func (run *jobRun) writtenSQL() (written []string) {
	for _, settings := range run.allSettings() {
		written = append(written, settings.Where, settings.SourceWhere, settings.TargetWhere)
		written = slices.AppendSeq(written, maps.Values(settings.Compute))
	}
	addDataset := func(d config.Dataset) {
		written = append(written, d.Where, strings.TrimRight(d.Query, "; \t\r\n"))
		written = slices.AppendSeq(written, maps.Values(d.Compute))
	}
	for _, d := range datasetsOf(run.job) {
		addDataset(d)
	}
	for _, d := range run.Config.Datasets {
		addDataset(d)
	}
	return written
}

// sqlToken matches a quoted name, a string, a word or a number. A string that is not closed runs to the end.
var sqlToken = regexp.MustCompile(`"[^"]*"|` + "`[^`]*`" + `|(?:'[^']*(?:'|$))+|(?i:(?:is |not )+null\b)` +
	`|[\pL_][\pL\w$]*|-?\.?\d[\w.]*(?:[+-]\d+)?`)

// withoutValues replaces each literal in a statement with a question mark. The SQL that the user wrote is taken out
// whole, since it may quote values in any of its engine's ways.
func withoutValues(statement string, written []string) string {
	written = slices.SortedFunc(slices.Values(written), func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, text := range written {
		if text = strings.TrimSpace(text); text != "" {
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
