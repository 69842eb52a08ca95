package sqltable

import (
	"regexp"
	"slices"
	"strings"
)

var (
	// movingLiteral matches the text that PostgreSQL reads as a time relative to the present.
	movingLiteral = regexp.MustCompile(`\b(now|today|tomorrow|yesterday)\b`)
	// sqlWord matches a name or a keyword, and the parenthesis that would make it a call.
	sqlWord = regexp.MustCompile(`("[^"]*"|\b[\pL_][\pL\pN_]*|[^\x00-\x7f]+)(\s*\()?`)
	// pureWords are keywords, types and functions whose result depends on their operands alone.
	pureWords = strings.Fields(`and or not in is null true false between like ilike distinct from any all array
		case when then else end cast as date timestamp timestamptz interval text int integer bigint numeric boolean uuid
		coalesce nullif greatest least lower upper length left right trim abs mod round floor ceil trunc
		concat substr substring replace md5 collate "c"`)
)

// readsOnlyItsRow reports whether a condition is sure to give the same answer for as long as a row stays the same.
// It goes by the words, and takes any that it does not know for a dependence on something else.
func readsOnlyItsRow(condition string, relation *Relation) bool {
	text := sqlComment.ReplaceAllString(strings.ToLower(condition), "$1 ")
	if strings.ContainsAny(text, `\$`) ||
		slices.ContainsFunc(sqlText.FindAllString(text, -1), movingLiteral.MatchString) {
		return false
	}
	for _, match := range sqlWord.FindAllStringSubmatch(sqlText.ReplaceAllString(text, " "), -1) {
		word, isCall := match[1], match[2] != ""
		named := func(c *Column) bool { return strings.EqualFold(c.Name, strings.Trim(word, `"`)) }
		isColumn := !isCall && !calendarWord.MatchString(word) && !clockWord.MatchString(word) &&
			(slices.ContainsFunc(relation.Columns, named) || strings.EqualFold(word, relation.Name))
		if !isColumn && !slices.Contains(pureWords, word) {
			return false
		}
	}
	return true
}

// namesOtherColumns reports whether a condition has the name of any of a relation's columns but one.
func namesOtherColumns(condition string, relation *Relation, column string) bool {
	words := sqlWord.FindAllStringSubmatch(strings.ToLower(condition), -1)
	return slices.ContainsFunc(words, func(match []string) bool {
		return slices.ContainsFunc(relation.Columns, func(c *Column) bool {
			return c.Name != column && strings.EqualFold(c.Name, strings.Trim(match[1], `"`))
		})
	})
}
