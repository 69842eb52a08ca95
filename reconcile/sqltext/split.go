package sqltext

import (
	"iter"
	"regexp"
	"strings"
)

// Quoting is the ways of quoting that an engine has beside 'strings', "names" and `names`.
type Quoting struct {
	// Backslashes is set where a backslash escapes the next character of a string.
	Backslashes bool
	// Brackets is set where [brackets] quote a name.
	Brackets bool
}

// Split yields the words, numbers, quoted text, comments, operators and single characters that together make up sql.
func (q Quoting) Split(sql string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := sql; rest != ""; {
			n := q.tokenLength(rest)
			if !yield(rest[:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}

var (
	number   = regexp.MustCompile(`^(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?`)
	operator = regexp.MustCompile(`^(::|<=>|<[=><@]|>[=>]|[!=]=|\|\||&&|@>|[-#]>>?|!?~~?\*?)`)
)

func (q Quoting) tokenLength(sql string) int {
	through := func(start int, end string) int {
		at := strings.Index(sql[start:], end)
		if at < 0 {
			return len(sql)
		}
		return start + at + len(end)
	}
	switch first := sql[0]; {
	case first == '\'' || first == '"' || first == '`':
		return q.quotedLength(sql)
	case first == '[' && q.Brackets:
		return through(1, "]")
	case strings.HasPrefix(sql, "--"):
		return through(2, "\n")
	case strings.HasPrefix(sql, "/*"):
		return through(2, "*/")
	case strings.IndexByte(":<>!=|&@-#~", first) >= 0:
		return max(len(operator.FindString(sql)), 1)
	}
	n := 0
	for n < len(sql) && isWordByte(sql[n]) {
		n++
	}
	if sql[0] == '.' || isDigit(sql[0]) {
		n = max(n, len(number.FindString(sql)))
	}
	return max(n, 1)
}

func (q Quoting) quotedLength(sql string) int {
	quote := sql[0]
	for n := 1; n < len(sql); n++ {
		switch {
		case sql[n] == '\\' && quote == '\'' && q.Backslashes:
			n++
		case sql[n] != quote:
		case n+1 < len(sql) && sql[n+1] == quote: // A doubled quote stands for itself.
			n++
		default:
			return n + 1
		}
	}
	return len(sql)
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func isWordByte(b byte) bool {
	return b >= 0x80 || b == '_' || b == '$' || isDigit(b) || 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z'
}

// IsBlank reports whether a piece from [Quoting.Split] is white space or a comment.
func IsBlank(piece string) bool {
	return strings.TrimSpace(piece) == "" || strings.HasPrefix(piece, "--") || strings.HasPrefix(piece, "/*")
}

var unescape = strings.NewReplacer(
	`''`, `'`, `\'`, `'`, `\"`, `"`, `\\`, `\`, `\n`, "\n", `\r`, "\r", `\t`, "\t", `\0`, "\x00", `\Z`, "\x1a")

// Unquote returns the name or the string that a piece from [Quoting.Split] stands for. One that is not quoted, or not
// closed, stays as it is.
func (q Quoting) Unquote(piece string) string {
	switch first, last := piece[:1], len(piece)-1; {
	case last == 0:
	case first == "[" && piece[last] == ']':
		return piece[1:last]
	case first == "'" && q.Backslashes && piece[last] == '\'':
		return unescape.Replace(piece[1:last])
	case strings.ContainsAny(first, "'\"`") && strings.Count(piece, first)%2 == 0:
		return strings.ReplaceAll(piece[1:last], first+first, first)
	}
	return piece
}
