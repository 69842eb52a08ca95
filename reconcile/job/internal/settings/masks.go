package settings

import (
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile/naming"
)

// Masks returns the globs of the columns that a job masks, as far as the configuration tells, by the glob of the
// tables that they apply to.
func Masks(cfg *config.Config, job *config.Job) map[string][]string {
	var readings []config.Reading
	for _, d := range job.Datasets() {
		readings = append(readings, d.Reading, cfg.Datasets[d.From.Reveal()].Reading)
	}
	masks := map[string][]string{}
	add := func(table string, given config.Pair) {
		if columns := maskedColumns(given.Rules, append(readings, given.Reading)); columns != nil {
			masks[table] = slices.Compact(slices.Sorted(slices.Values(append(columns, masks[table]...))))
		}
	}
	add("*", job.Pair)
	for glob, top := range job.Overrides {
		given := job.Override(top)
		add(glob, given)
		for from, to := range job.MapTables {
			if naming.Matches(glob, to) {
				add(from, given)
			}
		}
	}
	return masks
}

// IsMasked returns a function that reports whether a job masks a column of some table, or nil if it has no masks.
func IsMasked(cfg *config.Config, job *config.Job) func(column string) bool {
	globs := slices.Concat(slices.Collect(maps.Values(Masks(cfg, job)))...)
	if len(globs) == 0 {
		return nil
	}
	return func(column string) bool {
		return slices.ContainsFunc(globs, func(glob string) bool { return naming.MatchesLoosely(glob, column) })
	}
}

// maskedColumns returns the masks among some rules, their columns' other names, and the columns computed from those.
func maskedColumns(rules map[string]config.Rule, readings []config.Reading) []string {
	masked := map[string]bool{}
	for column, rule := range rules {
		if rule.Mask {
			masked[column] = true
		}
	}
	isMasked := func(name string) bool {
		return slices.ContainsFunc(slices.Collect(maps.Keys(masked)), func(glob string) bool {
			return naming.Matches(glob, name)
		})
	}
	outsideName := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	for known := 0; known < len(masked); {
		known = len(masked)
		for _, reading := range readings {
			for from, to := range reading.Map {
				if isMasked(from) || isMasked(to) {
					masked[from], masked[to] = true, true
				}
			}
			for column, expression := range reading.Compute {
				if slices.ContainsFunc(strings.FieldsFunc(expression, outsideName), isMasked) {
					masked[column] = true
				}
			}
		}
	}
	return slices.Collect(maps.Keys(masked))
}
