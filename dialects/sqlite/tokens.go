package sqlite

import (
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/sqltext"
)

var quoting = sqltext.Quoting{Brackets: true}

// words returns the tokens of some SQL in lower case, without spaces and comments.
func words(sql string) (all []string) {
	for token := range quoting.Split(sql) {
		if !sqltext.IsBlank(token) {
			all = append(all, foldName(token))
		}
	}
	return all
}

// foldName lowers the case of ASCII letters, the only ones whose case SQLite ignores in names.
func foldName(name string) string {
	folded := []byte(name)
	for i, b := range folded {
		if 'A' <= b && b <= 'Z' {
			folded[i] += 'a' - 'A'
		}
	}
	return string(folded)
}

// strictNames turns double quotes into backticks. Connections accept strings in double quotes, for the sake of the
// file's views and triggers, so a misspelt or dropped "column" would otherwise be read as a string.
func strictNames(sql string) string {
	if !strings.Contains(sql, `"`) {
		return sql
	}
	var strict strings.Builder
	for token := range quoting.Split(sql) {
		if token[0] == '"' && quoting.Unquote(token) != token {
			token = sqltable.QuoteWith("`", quoting.Unquote(token))
		}
		strict.WriteString(token)
	}
	return strict.String()
}
