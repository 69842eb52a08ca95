package advice

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/option"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Pair is a pair that has been planned.
type Pair struct {
	Mapping  *mapping.Mapping
	Spelling option.Spelling
	// FailOn is the kinds of drift that count, or 0 for all. There is no advice on the others.
	FailOn drift.Kind
	// Writes is set for a pair that is repaired, and Deletes if that removes extra rows.
	Writes, Deletes bool
	// OthersRows is set where extra rows are known to belong to other pairs.
	OthersRows bool
}

// deletionMark matches the usual names of a column that marks a row as deleted. Its group is set for a time.
var deletionMark = regexp.MustCompile(
	`(?i)^(?:\w*_)?(?:is)?(?:deleted|removed|discarded)(?:_?flag|_?(at|on|date|time|ts))?$`)

func (p Pair) counts(kind drift.Kind) bool { return cmp.Or(p.FailOn, kind)&kind != 0 }

// OnColumns returns advice on the columns that only one side has.
func (p Pair) OnColumns(schema drift.SchemaDiff) (advice []string) {
	columns := p.Mapping
	if !p.counts(drift.SchemaDrift) {
		return nil
	}
	var filled, others []string
	for side, names := range [][]string{schema.SourceOnly, schema.TargetOnly} {
		for _, name := range names {
			column := sideColumn(columns, side, name)
			switch softDeletes := p.onMark(side, column); {
			case softDeletes != "":
				advice = append(advice, softDeletes+" with "+p.spellOption("ignore", []string{name}))
			case side == mapping.Source:
			case column.HasDefault || column.Generated:
				filled = append(filled, name)
			default:
				others = append(others, name)
			}
		}
	}
	if filled != nil {
		advice = append(advice, fmt.Sprintf("the target fills %s by itself; if that is intended, use %s",
			strings.Join(filled, ", "), p.spellOption("ignore", filled)))
	}
	// Beside a column that only the source has, one that only the target has is more likely its new name.
	if others != nil && len(schema.SourceOnly) == 0 && !columns.Sides[mapping.Target].Schema.Static {
		advice = append(advice, fmt.Sprintf("if a trigger or a loader fills %s, use %s",
			strings.Join(others, ", "), p.spellOption("ignore", others)))
	}
	return advice
}

// sideColumn returns a side's own column for a name of the mapping.
func sideColumn(columns *mapping.Mapping, side int, name string) dataset.Column {
	for _, c := range columns.AllColumns() {
		if c.Name == name && c.Positions[side] >= 0 {
			return columns.Sides[side].Schema.Columns[c.Positions[side]]
		}
	}
	return dataset.Column{}
}

// onMark returns the filter that leaves out the rows which a column marks as deleted, in a sentence. It returns
// "" for any other column, and if a filter names it already.
func (p Pair) onMark(side int, column dataset.Column) string {
	s, name := p.Mapping.Sides[side], column.Name
	parts := deletionMark.FindStringSubmatch(name)
	if parts == nil || s.Schema.Static || strings.Contains(strings.ToLower(s.Selection.Where), strings.ToLower(name)) {
		return ""
	}
	if name != strings.ToLower(name) && strings.HasPrefix(s.Dataset.String(), "postgres") {
		name = `"` + name + `"`
	}
	var live string
	switch kind := column.Type.Kind; {
	case kind == value.Bool:
		live = name + " IS NOT TRUE"
	case kind.Numeric():
		live = "COALESCE(" + name + ", 0) = 0"
	case parts[1] != "" || kind == value.Date || kind == value.Timestamp:
		live = name + " IS NULL"
	default:
		return ""
	}
	key := mapping.SideNames[side] + "-where"
	return fmt.Sprintf("if the %s's %s marks deleted rows, use %s", mapping.SideNames[side], column.Name,
		p.Spelling.Setting(key, "'"+live+"'"))
}

// OnRows returns advice on the missing and extra rows that a run has left as drift.
func (p Pair) OnRows(left drift.Amounts, patterns []drift.Pattern) (advice []string) {
	columns := p.Mapping
	for side, kind := range []drift.Kind{drift.Missing, drift.Extra} {
		for _, c := range columns.AllColumns() {
			if *left.Of(kind) > 0 && p.counts(kind) && c.Ignored && c.Positions[1-side] < 0 {
				advice = append(advice, p.onMark(side, sideColumn(columns, side, c.Name)))
			}
		}
	}
	advice = slices.DeleteFunc(advice, func(line string) bool { return line == "" })
	onlyExtra := left.Extra > 0 && left.Missing+left.Changed == 0 && p.counts(drift.Extra) && !p.OthersRows
	oldest := slices.ContainsFunc(patterns, func(found drift.Pattern) bool { return found.Kind == drift.Head })
	if len(advice) == 0 && onlyExtra && !p.Deletes && (p.Writes || oldest) {
		advice = append(advice, "if the target is to keep the rows that the source has purged, use "+
			p.spellOption("fail-on", []string{"missing", "changed", "schema"}))
	}
	return advice
}

// spellOption returns a flag with a list as its value, as the user would write it.
func (p Pair) spellOption(flag string, values []string) string {
	if p.Spelling == option.Flags {
		return p.Spelling.Setting(flag, strings.Join(values, ","))
	}
	return p.Spelling.Setting(flag, "["+strings.Join(values, ", ")+"]")
}
