package sqlite

import (
	"iter"
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

// tokens splits SQL into words, quoted text, comments and single characters, which together make it up.
func tokens(sql string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := sql; rest != ""; {
			n := tokenLength(rest)
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

func tokenLength(sql string) int {
	through := func(start int, end string) int {
		at := strings.Index(sql[start:], end)
		if at < 0 {
			return len(sql)
		}
		return start + at + len(end)
	}
	switch first := sql[0]; {
	case first == '\'' || first == '"' || first == '`':
		n := through(1, sql[:1])
		for n < len(sql) && sql[n] == first { // A doubled quote stands for itself.
			n = through(n+1, sql[:1])
		}
		return n
	case first == '[':
		return through(1, "]")
	case strings.HasPrefix(sql, "--"):
		return through(2, "\n")
	case strings.HasPrefix(sql, "/*"):
		return through(2, "*/")
	}
	n := 0
	for n < len(sql) && isWordByte(sql[n]) {
		n++
	}
	return max(n, 1)
}

func isWordByte(b byte) bool {
	return b >= 0x80 || b == '_' || b == '$' || '0' <= b && b <= '9' || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}

// words returns the tokens of some SQL in lower case, without spaces and comments.
func words(sql string) (all []string) {
	for token := range tokens(sql) {
		if strings.TrimSpace(token) != "" && !strings.HasPrefix(token, "--") && !strings.HasPrefix(token, "/*") {
			all = append(all, foldName(token))
		}
	}
	return all
}

// unquote returns the name or the string that a token stands for. One that is not closed stays as it is.
func unquote(token string) string {
	switch first, last := token[:1], len(token)-1; {
	case first == "[" && token[last] == ']':
		return token[1:last]
	case strings.ContainsAny(first, "'\"`") && strings.Count(token, first)%2 == 0:
		return strings.ReplaceAll(token[1:last], first+first, first)
	}
	return token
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
	for token := range tokens(sql) {
		if token[0] == '"' && unquote(token) != token {
			token = sqltable.QuoteWith("`", unquote(token))
		}
		strict.WriteString(token)
	}
	return strict.String()
}
