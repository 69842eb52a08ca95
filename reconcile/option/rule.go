package option

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

var plainName = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.=%-]*$`)

// ForColumn spells an option that applies to one column. flag is ignore, trim, ignore-case or tolerance, and argument
// is the tolerance.
func (s Spelling) ForColumn(flag, column, argument string) string {
	if s == Flags {
		return "--" + flag + " " + shellWord(strings.TrimSuffix(column+"="+argument, "="))
	}
	if !plainName.MatchString(column) {
		column = strconv.Quote(column)
	}
	switch {
	case s == Fields && flag == "ignore":
		return column + " in Pair.Ignore"
	case s == Fields:
		field := map[string]string{"trim": "Trim", "ignore-case": "IgnoreCase", "tolerance": "Tolerance " + argument}
		return "a Rule for " + column + " with " + field[flag]
	case flag == "ignore":
		return "ignore: [" + column + "]"
	case argument == "":
		argument = "true"
	}
	return fmt.Sprintf("rules: {%s: {%s: %s}}", column, strings.ReplaceAll(flag, "-", "_"), argument)
}

func shellWord(text string) string {
	if plainName.MatchString(text) {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'"
}
