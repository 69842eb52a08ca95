package csvfile

import (
	"bytes"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// windowsPath matches a field with a path from a drive, a server or the current folder, whose backslashes are single.
var windowsPath = regexp.MustCompile(`(?:\b[A-Z]:|^"?(?:[a-z]:|\.\.?|%\w+%|\\\\[\w.$-]+))\\[^\\]`)

// checkEscapes looks for a file of tabs, or with the marker \N, that is read without escapes but may have them. That
// is an error if its values may be written to a table, and otherwise a warning.
func (r *reader) checkEscapes(ctx context.Context) (warnings []string, err error) {
	exported := r.separator == '\t' || slices.Contains(r.source.Null, backslashNull)
	if !exported || r.source.Escape != "" || r.escapes != noEscapes {
		return nil, nil
	}
	line, err := r.findEscape(ctx)
	if err != nil || line == 0 {
		return nil, err
	}
	advice := fmt.Sprintf("if it does, use %s, and if it is text, %s",
		r.source.Option("escape", dataset.Backslash), r.source.Option("escape", dataset.None))
	if r.source.Copied {
		return nil, codec.AtLine(line, fmt.Errorf("a backslash may start an escape: %s", advice))
	}
	const warning = "a backslash is read as text in %s, line %d, but may start an escape: %s"
	return []string{fmt.Sprintf(warning, r.source.Path, line, advice)}, nil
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
