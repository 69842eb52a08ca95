package csvfile

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

// windowsPath matches a field with a path from a drive, a server or the current folder, whose backslashes are single.
var windowsPath = regexp.MustCompile(`(?:\b[A-Z]:|^"?(?:[a-z]:|\.\.?|%\w+%|\\\\[\w.$-]+))\\[^\\]`)

// ambiguity is a sign that a file is written otherwise than it is read. It is an error if the file's values may be
// written to a table, and otherwise a warning. The zero value means that there is none.
type ambiguity struct {
	line   int
	advice string
}

// quotedField matches a field between tabs that is in quotes, and has a doubled one within.
var quotedField = regexp.MustCompile(`(?:^|\t)"[^"\t]*(?:""[^"\t]*)+"(?:\t|$)`)

// checkQuotes looks for CSV's quoting in a file that is read without it only because of its marker for NULL.
func (r *reader) checkQuotes(ctx context.Context) (found ambiguity, err error) {
	if !r.unquoted || r.source.Quote != "" || r.nulls == nil {
		return found, nil
	}
	if special, err := r.findSpecialBytes(ctx); err != nil || !special.quote {
		return found, err
	}
	_ = r.eachLine(ctx, func(line int, text []byte) bool { // Reading the records reports a fault.
		if bytes.Contains(text, []byte(`""`)) && quotedField.Match(text) {
			found.line = line
		}
		return found.line == 0
	})
	found.advice = fmt.Sprintf("a field may be quoted as in CSV: if it is, use %s %s, and if the quotes are text, %s",
		r.source.Option("quote", dataset.DoubleQuote), r.source.Option("escape", dataset.None),
		r.source.Option("quote", dataset.None))
	return found, ctx.Err()
}

// checkEscapes looks for escapes in a file of tabs, or with the marker \N, that is read without them.
func (r *reader) checkEscapes(ctx context.Context) (found ambiguity, err error) {
	exported := r.separator == '\t' || slices.Contains(r.source.Null, backslashNull)
	if !exported || r.source.Escape != "" || r.escapes != noEscapes {
		return found, nil
	}
	found.line, err = r.findEscape(ctx)
	found.advice = fmt.Sprintf("a backslash may start an escape: if it does, use %s, and if it is text, %s",
		r.source.Option("escape", dataset.Backslash), r.source.Option("escape", dataset.None))
	return found, err
}

// findEscape returns the first line that seems to have an escape. It returns 0 if there is none, or if any backslash in
// the file cannot start one.
func (r *reader) findEscape(ctx context.Context) (first int, err error) {
	if found, err := r.findSpecialBytes(ctx); err != nil || !found.backslash {
		return 0, err
	}
	syntax := fieldSyntax{separator: r.separator, letterEscapes: true}
	_ = r.eachLine(ctx, func(line int, text []byte) bool { // Reading the records reports a fault.
		if r.inFooter(line) {
			return false
		}
		for field := range bytes.SplitSeq(text, []byte{byte(r.separator)}) {
			if slices.Contains(r.nulls, string(field)) {
				continue
			}
			likely, possible := syntax.judgeBackslashes(field)
			if !possible {
				first = 0
				return false
			}
			if first == 0 && likely && !windowsPath.Match(field) {
				first = line
			}
		}
		return true
	})
	return first, ctx.Err()
}

// judgeBackslashes reports whether a field has an escape that COPY writes, and whether each backslash can start one.
func (f *fieldSyntax) judgeBackslashes(field []byte) (likely, possible bool) {
	for {
		_, rest, _ := bytes.Cut(field, []byte{'\\'})
		if len(rest) == 0 {
			return likely, true
		}
		if _, known := f.unescape(rest[0]); !known {
			return false, false
		}
		likely, field = likely || strings.IndexByte(`\tnrbfv`, rest[0]) >= 0, rest[1:]
	}
}
