package sqltable

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// timeUse is how a condition uses time, as far as its words show. Where they leave doubt, it errs towards a dependence
// on the zone.
type timeUse struct {
	// columns are the relation's dates and timestamps that it names, other than to test for NULL.
	columns []*Column
	// clock is set where it takes the present instant, as with now().
	clock bool
	// calendar is set where it takes a date or a time of day to be local, as with '2027-01-31' or current_date.
	calendar bool
	// offset is set where it has a literal with a zone of its own, which a column without one disregards.
	// nonZeroOffset is set where that zone is not UTC.
	offset, nonZeroOffset bool
	// hidden is set where it may work on times that are in no column of the relation.
	hidden bool
}

var (
	sqlComment = regexp.MustCompile(`(?s)('(?:[^']|'')*')|--[^\n]*|/\*.*?\*/`)
	// zoneFree matches the phrases that name a span, test for NULL or count seconds since 1970.
	zoneFree = regexp.MustCompile(
		`interval\s*'[^']*'|'[^']*'\s*::\s*interval|\S+\s+is\s+(not\s+)?null|extract\s*\(\s*epoch\s+from`)
	sqlText = regexp.MustCompile(`'(?:[^']|'')*'`)
	// The forms of a quoted time: with an offset, without one, and the present.
	offsetTime  = regexp.MustCompile(`^'\d{4}-.*\d:\d\d[\d:.]*\s*(z|utc|[+-]\d\d(:?\d\d)?)'$`)
	zeroOffset  = regexp.MustCompile(`(z|utc|[+-]00(:?00)?)'$`)
	localTime   = regexp.MustCompile(`^'.*(\d{4}|\d+[-/]\d+[-/]\d+|today|yesterday|tomorrow).*'$`)
	numericDate = regexp.MustCompile(`\b(19|20)\d{6}(\d{6})?\b`)

	clockWord = regexp.MustCompile(
		`\b(now|sysdate|(clock|statement|transaction)_timestamp)\s*\(|\bcurrent_timestamp\b`)
	calendarWord = regexp.MustCompile(`\b(current_date|current_time|localtime|localtimestamp|curdate|curtime)\b`)
	// zoneWord matches what turns a number or a literal into an instant, or an instant into a local time.
	zoneWord   = regexp.MustCompile(`\b(select|from_unixtime|to_timestamp|unix_timestamp|timestamptz|with time zone)\b`)
	conversion = regexp.MustCompile(`::|\bat time zone\b|\b\w+\s*\(`)
	// neutralCall matches the words before a parenthesis that move no time between zones.
	neutralCall = regexp.MustCompile(
		`^(and|or|not|in|between|when|then|else|where|exists|any|all|coalesce|ifnull|greatest|least|lower|upper|` +
			`now|sysdate|\w+_timestamp|date_sub|date_add|subdate|adddate|timestampadd|make_interval)\s*\($`)
)

// readTimes finds how a condition on a relation uses time.
func readTimes(condition string, relation *Relation) (use timeUse) {
	text := zoneFree.ReplaceAllString(sqlComment.ReplaceAllString(strings.ToLower(condition), "$1 "), " ")
	for _, literal := range sqlText.FindAllString(text, -1) {
		switch {
		case literal == "'now'":
			use.clock = true
		case offsetTime.MatchString(literal):
			use.offset, use.nonZeroOffset = true, use.nonZeroOffset || !zeroOffset.MatchString(literal)
		case localTime.MatchString(literal):
			use.calendar = true
		}
	}
	text = sqlText.ReplaceAllString(text, "''")
	use.columns = slices.DeleteFunc(mentioned(text, relation.Columns), func(c *Column) bool {
		return !c.Type.Kind.Dated()
	})
	today := calendarWord.MatchString(text)
	converts := slices.ContainsFunc(conversion.FindAllString(text, -1), func(call string) bool {
		return !neutralCall.MatchString(call)
	})
	use.clock = use.clock || today || clockWord.MatchString(text)
	use.calendar = use.calendar || today || strings.Contains(text, "utc_timestamp") ||
		strings.Contains(text, "to_timestamp")
	if len(use.columns) > 0 {
		use.calendar = use.calendar || converts || numericDate.MatchString(text)
		return use
	}
	subquery := strings.Contains(text, "select")
	use.hidden = today || use.clock && (converts || subquery) || use.calendar && zoneWord.MatchString(text) ||
		strings.Contains(text, "from_unixtime")
	return use
}

// needsZoneRules reports whether the zone's offset at other times than the present may matter.
func (u timeUse) needsZoneRules() bool {
	return u.calendar &&
		(u.hidden || slices.ContainsFunc(u.columns, func(c *Column) bool { return c.Type.Kind == value.Instant }))
}

// ZoneEffect implements [dataset.Zoned].
func (t *Table) ZoneEffect(ctx context.Context, condition string) (dataset.ZoneEffect, error) {
	relation, err := t.Relation(ctx)
	if err != nil {
		return dataset.ZoneEffect{}, err
	}
	use := readTimes(condition, relation)
	if len(use.columns) == 0 && !use.hidden {
		return dataset.ZoneEffect{Zones: "it is not on a date or a timestamp"}, nil
	}
	zone, err := t.db.filterZone(ctx)
	if err != nil {
		return dataset.ZoneEffect{}, t.wrap(err)
	}
	effect := dataset.ZoneEffect{Zones: "it runs in " + zone.String()}
	var shifts []string
	add := func(name string, applies bool, offsets []int) {
		if applies && slices.ContainsFunc(offsets, func(offset int) bool { return offset != 0 }) {
			shifts = append(shifts, fmt.Sprint(strings.ToLower(name), offsets))
		}
	}
	add("", use.hidden, zone.offsets)
	unreliableOffset, server := use.offset && t.db.syntax.LooseOffsets, ""
	if unreliableOffset {
		server = relation.Version
	}
	for _, c := range use.columns {
		if use.nonZeroOffset && (c.Type.Kind != value.Instant || unreliableOffset) {
			shifts = append(shifts, strings.ToLower(c.Name)+" against an offset "+server)
			effect.Zones += fmt.Sprintf(" and may disregard the offset of a time that %s is compared with", c.Name)
		}
		switch c.Type.Kind {
		case value.Instant:
			add(c.Name, use.calendar || unreliableOffset, zone.offsets)
		case value.Date:
			add(c.Name, use.clock, zone.offsets)
		default:
			// The column's values are compared as times in one zone, and the present is spelt in another.
			stored, gap := offsetsIn(c.zone, zoneSamples), slices.Clone(zone.offsets)
			for i := range gap {
				gap[i] -= stored[i]
			}
			add(c.Name, use.calendar || use.offset, stored)
			add(c.Name+" against the clock", use.clock || unreliableOffset, gap)
			effect.Zones += fmt.Sprintf(" and %s is read as %s", c.Name, c.zone)
		}
	}
	slices.Sort(shifts)
	effect.Shift = strings.Join(shifts, "\n")
	return effect, nil
}

// mentioned returns the columns whose names stand as words in some SQL, in any letter case.
func mentioned(sql string, columns []*Column) (found []*Column) {
	sql = strings.ToLower(sql)
	for _, c := range columns {
		// A name that holds a quote is spelt otherwise in SQL.
		if hasWord(sql, strings.ToLower(c.Name)) || strings.Contains(sql, strings.ToLower(c.Quoted)) {
			found = append(found, c)
		}
	}
	return found
}

func hasWord(text, word string) bool {
	return strings.Contains(text, word) &&
		regexp.MustCompile(`(^|[^\pL\pN_$])`+regexp.QuoteMeta(word)+`($|[^\pL\pN_$])`).MatchString(text)
}
