package csvfile

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// This file decides how a file quotes and escapes its fields, where the user has not said.

// The texts that databases write for NULL.
const (
	backslashNull = `\N`
	wordNull      = "NULL"
)

// syntaxFor returns the field syntax that the options give a file with some separator. A marker for NULL shows that a
// database wrote the file, which between tabs means backslash escapes and no quotes.
func (r *reader) syntaxFor(ctx context.Context, sep separator) (syntax fieldSyntax, err error) {
	file := r.source.File
	syntax = fieldSyntax{separator: sep}
	if slices.ContainsFunc(file.Null, func(marker string) bool { return marker != "" }) {
		syntax.nulls = file.Null
	}
	backslashed := slices.Contains(file.Null, backslashNull)
	exported := sep == '\t' && (backslashed || slices.Contains(file.Null, wordNull))
	syntax.unquoted = file.Quote == dataset.None || file.Quote == "" && exported
	stated := file.Escape == dataset.Backslash
	// Between commas, \t and \n are as likely to be parts of a path.
	syntax.letterEscapes = sep == '\t' || stated && backslashed
	if !stated && (file.Escape != "" || !backslashed && !exported) {
		return syntax, nil
	}
	text, err := r.source.OpenText(ctx)
	if err != nil {
		return syntax, err
	}
	defer text.Close()
	head, _ := io.ReadAll(io.LimitReader(text, sampleBytes)) // Reading the records reports a fault.
	switch {
	case stated:
		syntax.escapes = statedEscapes
	case syntax.knowsEscapes(head):
		syntax.escapes = assumedEscapes
	default:
		return syntax, nil
	}
	// Within quotes, an LF says nothing of how lines end.
	syntax.crIsText = bareLF.Match(head) &&
		(syntax.unquoted || !bytes.Contains(head, []byte{'"'}) || !bytes.Contains(head, []byte("\r\n")))
	return syntax, nil
}

// bareLF matches an LF that is neither escaped nor part of CRLF.
var bareLF = regexp.MustCompile(`[^\r\\]\n`)

// knowsEscapes reports whether each backslash in the start of a file begins an escape, or the marker for NULL.
func (f *fieldSyntax) knowsEscapes(head []byte) bool {
	for i := 0; i+2 < len(head); i++ {
		if head[i] != '\\' {
			continue
		}
		i++
		if _, known := f.unescape(head[i]); !known && (head[i] != 'N' || !f.endsField(head[i+1])) {
			return false
		}
	}
	return true
}

// findRefusedMarkers returns the unquoted fields that are an error, since the user has not said whether they are NULL.
// Between commas, the word may well be text, and is refused only where it could be written to a table.
func (r *reader) findRefusedMarkers(ctx context.Context) ([]string, error) {
	markers, named := []string{backslashNull}, r.source.Null
	if r.separator == '\t' || r.source.Copied {
		markers = append(markers, wordNull)
	}
	if named == nil {
		return markers, nil
	}
	if len(named) != 1 || named[0] == "" || r.source.Escape != "" {
		return nil, nil
	}
	// A marker that the file never has may be a wrong guess.
	occurs := false
	_ = r.eachLine(ctx, func(_ int, text []byte) bool { // Reading the records reports a fault.
		occurs = bytes.Contains(text, []byte(named[0]))
		return !occurs
	})
	if occurs {
		return nil, nil
	}
	return markers, ctx.Err()
}

// warnOfMarkers has a warning if the sample has the word NULL, and it is read as text.
func (r *reader) warnOfMarkers() []string {
	for _, line := range r.nullLines {
		if line > r.header.Line && r.source.Null == nil && !slices.Contains(r.refused, wordNull) {
			return []string{fmt.Sprintf("the word NULL is read as text in %s, line %d: if it stands for NULL, use %s",
				r.source.Path, line, r.source.Option("null", wordNull))}
		}
	}
	return nil
}

// hasWordNull reports whether the record has more fields that read NULL than have it in quotes.
func (s *splitter) hasWordNull() bool {
	unquoted := -bytes.Count(s.raw, []byte(`"`+wordNull+`"`))
	for _, field := range s.cells.All() {
		if string(field.Bytes) == wordNull {
			unquoted++
		}
	}
	return unquoted > 0
}

func isQuoteFault(err error) bool {
	return errors.Is(err, errAfterQuote) || errors.Is(err, errOpenQuote)
}

// hasBareQuotes reports whether the quotes in a file of tabs are text. The first record that only one of the two kinds
// of file could hold decides, wherever it is. Without one, quotes are quotes.
func (r *reader) hasBareQuotes(ctx context.Context, syntax fieldSyntax) (bool, error) {
	if found, err := r.findSpecialBytes(ctx); err != nil || !found.quote {
		return false, err
	}
	text, err := r.source.OpenText(ctx)
	if err != nil {
		return false, err
	}
	defer text.Close()
	s := splitter{text: text, fieldSyntax: syntax}
	for width := 0; ; width = max(width, s.width) {
		if err := s.next(); err != nil {
			// A stray quote may also make one record of the rest of a large file.
			return isQuoteFault(err) || errors.Is(err, codec.ErrRecordSize), ctx.Err()
		}
		if bytes.IndexByte(s.raw, '"') < 0 {
			continue
		}
		if bare, sure := s.judgeQuotes(width); sure {
			return bare, nil
		}
	}
}

// judgeQuotes looks at a record with quotes in it. width is that of the records before it, and 0 for the first.
func (s *splitter) judgeQuotes(width int) (bare, sure bool) {
	isRecord := func(line []byte) bool { return len(line) == 0 || bytes.Count(line, []byte{'\t'})+1 == width }
	lines := bytes.FieldsFunc(s.raw, func(r rune) bool { return r == '\n' || r == '\r' })
	fields := bytes.Split(s.raw, []byte{'\t'})
	if len(lines) > 1 || len(fields) != s.width {
		// Quotes hold a line end or a tab. They are stray if the lines are whole records without them.
		return width > 1 && !slices.ContainsFunc(lines, func(line []byte) bool { return !isRecord(line) }), true
	}
	for _, field := range fields {
		switch quoted := bytes.HasPrefix(field, []byte{'"'}); {
		case quoted && (width == 0 || bytes.Contains(field, []byte(`""`))):
			return false, true
		case !quoted && bytes.IndexByte(field, '"') >= 0:
			return true, true
		}
	}
	return false, false
}

// advise adds to an error about the text of a field the option that would let it be read.
func (r *reader) advise(err error) error {
	option := r.source.Option
	marker, isMarker := errors.AsType[markerError](err)
	switch {
	case isMarker && r.source.Null != nil:
		return fmt.Errorf("%w: if it does, use %s instead of %s, which the file never has; "+
			"if it is text, add %s or %s", err, option("null", string(marker)), r.source.Null[0],
			option("escape", dataset.Backslash), option("escape", dataset.None))
	case isMarker:
		return fmt.Errorf("%w: if it does, use %s, and if it is text, %s",
			err, option("null", string(marker)), option("null", ""))
	case errors.Is(err, errEscape):
		return fmt.Errorf("%w: if the file has no escapes, use %s", err, option("escape", dataset.None))
	case isQuoteFault(err) && r.escapes == noEscapes:
		return fmt.Errorf(`%w: write a quote inside a quoted field as "", or use %s if it is written \", or %s if `+
			"no field is quoted", err, option("escape", dataset.Backslash), option("quote", dataset.None))
	case isQuoteFault(err):
		return fmt.Errorf("%w: if no field is quoted, use %s", err, option("quote", dataset.None))
	}
	return err
}
