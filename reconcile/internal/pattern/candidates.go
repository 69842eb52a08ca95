package pattern

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"

	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/value"
)

// This file turns a column's counts into candidates, and holds their wording.

// columnTotals is the sum of the goroutines' [columnCounts].
type columnTotals struct {
	column *mapping.Column
	// types has the column's type on each side.
	types [2]value.Type
	// zoneAdvice is empty unless a table has the column without a time zone.
	zoneAdvice string
	rows       int64
	times      bool
	sides      [2]sideTotals
	shifts     totals[season]
	factors    totals[struct{}]
}

type sideTotals struct {
	traits       [traitCount]int64
	rounded, cut [maxDecimals]int64
	lengths      totals[struct{}]
	constants    totals[excerpt]
}

func newColumnTotals(m *mapping.Mapping, position int) *columnTotals {
	t := &columnTotals{column: &m.Columns[position], shifts: totals[season]{}, factors: totals[struct{}]{}}
	for n := range t.sides {
		t.types[n] = m.Sides[n].Columns[position].Type
		if t.types[n].Kind == value.Timestamp && !m.Sides[n].Schema.Static {
			t.zoneAdvice = ", which a connection's timezone setting corrects"
		}
		t.sides[n].lengths, t.sides[n].constants = totals[struct{}]{}, totals[excerpt]{}
	}
	return t
}

func (t *columnTotals) add(c *columnCounts) {
	t.rows, t.times = t.rows+c.rows, t.times || c.times
	t.shifts.add(&c.shifts, season.join)
	t.factors.add(&c.factors, keepFirst)
	for n := range t.sides {
		sum, side := &t.sides[n], &c.sides[n]
		addAll(sum.traits[:], side.traits[:])
		addAll(sum.rounded[:], side.rounded[:])
		addAll(sum.cut[:], side.cut[:])
		sum.lengths.add(&side.lengths, keepFirst)
		sum.constants.add(&side.constants, keepFirst)
	}
}

func addAll(sums, counts []int64) {
	for i, count := range counts {
		sums[i] += count
	}
}

// candidates returns every pattern that some rows fit. Of two with equal claims, the earlier is the better.
func (t *columnTotals) candidates() (all []candidate) {
	for _, n := range []int{mapping.Target, mapping.Source} {
		all = append(all, t.traits(n)...)
		// A value that was rounded down was also cut, so the two would count the same rows.
		all = append(all, slices.MaxFunc(t.lostDigits(n), func(a, b candidate) int { return int(a.rows - b.rows) }))
		all = append(all, t.cutTexts(n)...)
	}
	return slices.Concat(all, t.constants(mapping.Target), t.timeShifts(), t.scalings(), t.constants(mapping.Source))
}

func (t *columnTotals) traits(n int) []candidate {
	side, rows := "the "+mapping.SideNames[n], &t.sides[n].traits
	return []candidate{
		{
			kind: drift.NullEmpty, rows: rows[nullAndEmpty], fact: "one side has NULL where the other has empty text",
			cause: "from an export or a loader that does not tell the two apart",
		}, {
			kind: drift.Whitespace, rows: rows[spaceAtEnds], fact: "only the white space at the ends differs",
			cause: "from padding or trimming", flags: []string{"trim"},
		}, {
			kind: drift.Whitespace, rows: rows[spaceInside], fact: "only white space within the text differs",
			cause: "from converted line ends or reformatting",
		}, {
			kind: drift.Case, rows: rows[letterCase], fact: "only the letter case differs",
			cause: "because one side normalises it", flags: []string{"ignore-case"},
		}, {
			kind: drift.Case, rows: rows[caseAndSpace], fact: "only letter case and white space at the ends differ",
			cause: "because one side normalises them", flags: []string{"ignore-case", "trim"},
		}, {
			kind: drift.Encoding, rows: rows[readAsLatin1], fact: side + " has UTF-8 that was read as Latin-1",
			cause: "from a connection or an import with the wrong character set",
		}, {
			kind: drift.Encoding, rows: rows[questionMarks], fact: side + " has ? for characters outside ASCII",
			cause: "from a column or a connection whose character set lacks them",
		},
	}
}

// lostDigits returns the ways in which a side holds numbers or times less precisely, the finest first.
func (t *columnTotals) lostDigits(n int) []candidate {
	side, counts := "the "+mapping.SideNames[n], &t.sides[n]
	var all []candidate
	add := func(kind drift.PatternKind, rows int64, how, tolerance string) {
		all = append(all, candidate{
			kind: kind, rows: rows, chance: sometimes, tolerance: tolerance, cause: "by a type that holds less",
			fact: side + " is " + string(kind) + " to " + how, maskedFact: side + " is " + string(kind),
		})
	}
	add(drift.Rounded, counts.traits[asFloat32], "a 32-bit float", "0.00002%")
	add(drift.Rounded, counts.traits[asFloat64], "a 64-bit float", "0.0000000000001%")
	for decimals := range maxDecimals {
		how, unit := english.Plural(decimals, "decimal", ""), ""
		switch {
		case t.times && decimals == 0:
			how, unit = "whole seconds", "s"
		case t.times:
			how, unit = how+" of a second", "s"
		case decimals == 0:
			how = "whole numbers"
		}
		step := func(digit string, place int) string {
			if place == 0 {
				return digit + unit
			}
			return "0." + strings.Repeat("0", place-1) + digit + unit
		}
		add(drift.Rounded, counts.rounded[decimals], how, step("5", decimals+1))
		add(drift.Truncated, counts.cut[decimals], how, step("1", decimals))
	}
	add(drift.Truncated, counts.traits[cutToMinute], "whole minutes", "1m")
	add(drift.Truncated, counts.traits[cutToDay], "the date", "24h")
	return all
}

// cutTexts leaves out a source that is shorter than the target, unless its type says why. The target's text has
// more likely been added to.
func (t *columnTotals) cutTexts(n int) (all []candidate) {
	side, unit := "the "+mapping.SideNames[n], "character"
	if t.types[n].Kind == value.Binary {
		unit = "byte"
	}
	for _, length := range slices.Sorted(maps.Keys(t.sides[n].lengths)) {
		c := candidate{
			kind: drift.Truncated, rows: t.sides[n].lengths[length].rows, chance: sometimes,
			fact:       side + " is cut to " + english.Plural(int(length), unit, ""),
			maskedFact: side + " is cut short", cause: "by a narrower column on the way",
		}
		if t.types[n].Length == int64(length) {
			c.chance, c.cause = rarely, "because its type holds no more"
		} else if n == mapping.Source {
			continue
		}
		all = append(all, c)
	}
	return all
}

func (t *columnTotals) constants(n int) []candidate {
	side := "the " + mapping.SideNames[n]
	one := candidate{
		kind: drift.Constant, chance: often, fact: side + " has one and the same value",
		cause: "from a default or a bulk update",
	}
	null := one
	null.rows = t.sides[n].traits[isNull]
	if !t.column.Masked {
		null.factWithValue, null.cause = side+" is NULL", "because the column was not filled"
	}
	all := []candidate{null}
	for _, c := range t.sides[n].constants {
		one.rows, one.factWithValue = c.rows, side+" is always "+c.note.String()
		all = append(all, one)
	}
	return all
}

func (e excerpt) String() string {
	text := quote(value.Value{Kind: e.kind, Bytes: e.start[:min(e.size, len(e.start))]})
	if e.size > len(e.start) {
		return text + "…"
	}
	return text
}

// quote spells a value within a sentence.
func quote(v value.Value) string {
	if v.Kind.Textual() {
		return `"` + strings.ToValidUTF8(string(v.Bytes), "") + `"`
	}
	return strings.ToValidUTF8(v.String(), "")
}

func (t *columnTotals) timeShifts() (all []candidate) {
	smallestFirst := func(a, b uint64) int { return cmp.Or(cmp.Compare(min(a, -a), min(b, -b)), cmp.Compare(a, b)) }
	paired := map[time.Duration]bool{}
	for _, key := range slices.SortedFunc(maps.Keys(t.shifts), smallestFirst) {
		shift, own := time.Duration(key), t.shifts[key]
		if paired[shift] {
			continue
		}
		c := candidate{
			kind: drift.TimeShift, rows: own.rows, chance: often, tolerance: spell(shift),
			fact: "the target is " + spell(shift) + direction(shift), maskedFact: "the target is off by a fixed time",
			cause: "from a clock or a conversion that is off",
		}
		if isZoneOffset(shift) {
			c.chance, c.cause = rarely, "a time zone"+t.zoneAdvice
		}
		if own.note.wraps {
			c.tolerance = ""
		}
		// In summer a zone is an hour further east: further from UTC if it lies east of it, and else nearer.
		larger := shift + time.Hour*(shift/shift.Abs())
		other, found := t.shifts[uint64(larger)]
		if found && isZoneOffset(shift) && isZoneOffset(larger) && own.note.alternatesWith(other.note) {
			c.rows, c.tolerance, paired[larger] = own.rows+other.rows, spell(larger), true
			c.fact = fmt.Sprintf("the target is %s or %s%s, by season", spell(shift), spell(larger), direction(shift))
			c.cause = "a time zone with daylight saving" + t.zoneAdvice
		}
		all = append(all, c)
	}
	return all
}

func isZoneOffset(shift time.Duration) bool {
	return shift%(15*time.Minute) == 0 && shift.Abs() <= 14*time.Hour
}

func direction(shift time.Duration) string {
	if shift < 0 {
		return " earlier"
	}
	return " later"
}

// spell returns the size of a shift as a tolerance is written, such as 2h or 5h30m.
func spell(shift time.Duration) string {
	text := shift.Abs().String()
	for _, zero := range []string{"m0s", "h0m"} {
		if strings.HasSuffix(text, zero) {
			text = text[:len(text)-2]
		}
	}
	return text
}

func (t *columnTotals) scalings() (all []candidate) {
	for _, key := range slices.Sorted(maps.Keys(t.factors)) {
		factor, how := math.Float64frombits(key), "times "
		if len(spellFactor(1/factor)) < len(spellFactor(factor)) {
			factor, how = 1/factor, "divided by "
		}
		c := candidate{
			kind: drift.Scaled, rows: t.factors[key].rows, chance: often,
			fact: "the target is the source " + how + spellFactor(factor), maskedFact: "the target is off by a factor",
			cause: "from another unit",
		}
		switch digits := spellFactor(factor); {
		case digits == "-1":
			c.chance, c.cause = rarely, "from the opposite sign convention"
		case strings.Trim(digits, "0") == "1":
			c.chance = rarely
		}
		all = append(all, c)
	}
	return all
}

func spellFactor(factor float64) string {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(factor, 'e', 10, 64), 64) // It was just formatted.
	return string(value.AppendFloat(nil, rounded, 64))
}

// everyRow is for a column that differs everywhere, in ways that the other patterns leave mostly unexplained.
func everyRow(rows int64) candidate {
	return candidate{
		kind: drift.EveryRow, rows: rows, fact: "it differs in every row that both sides have",
		cause: "because each side sets it by itself",
	}
}
