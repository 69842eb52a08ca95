package files

import (
	"bytes"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

type csvEncoder struct {
	out           io.Writer
	separator     separator
	guardFormulas bool
	// quoted marks the bytes for which a field is quoted.
	quoted             [256]bool
	header, line, text []byte
}

func (sep separator) newEncoder(out io.Writer, columns []reconcile.Column, options EncoderOptions) (encoder, error) {
	e := &csvEncoder{out: out, separator: sep, guardFormulas: options.GuardFormulas}
	if len(columns) == 0 {
		return e, nil
	}
	// Another separator in the header, or in a lone column, could be taken for the file's.
	for _, c := range []byte("\"\r\n" + separators) {
		e.quoted[c] = true
	}
	e.header = e.appendLine(nil, nameCells(columns), false)
	for _, c := range []byte(separators) {
		e.quoted[c] = separator(c) == sep || len(columns) == 1 || options.GuardFormulas && c != '|'
	}
	_, err := out.Write(e.header)
	return e, err
}

func (e *csvEncoder) write(row value.Cells) error {
	e.line = e.appendLine(e.line[:0], row, false)
	if bytes.Equal(e.line, e.header) {
		e.line = e.appendLine(e.line[:0], row, true)
	}
	_, err := e.out.Write(e.line)
	return err
}

func (e *csvEncoder) finish() error { return nil }

func (e *csvEncoder) appendLine(line []byte, row value.Cells, quoteAll bool) []byte {
	for i, v := range row.All() {
		if i > 0 {
			line = append(line, byte(e.separator))
		}
		if v.Kind == value.Null {
			continue
		}
		if !quoteAll && (v.Kind.Numeric() || v.Kind.Dated() || v.Kind == value.Bool) && string(v.Bytes) != "-infinity" {
			line = value.AppendText(line, v) // These hold no separator, and are no formula.
			continue
		}
		e.text = appendValidText(e.text[:0], v)
		if e.guardFormulas && isFormula(e.text) {
			e.text = appendValidText(append(e.text[:0], '\''), v)
		}
		if quoteAll || e.needsQuotes(e.text) {
			line = appendQuotedField(line, e.text)
		} else {
			line = append(line, e.text...)
		}
	}
	return append(line, '\n')
}

func (e *csvEncoder) needsQuotes(text []byte) bool {
	for _, c := range text {
		if e.quoted[c] {
			return true
		}
	}
	first, _ := utf8.DecodeRune(text)
	return len(text) == 0 || unicode.IsSpace(first)
}

func appendQuotedField(line, text []byte) []byte {
	line = append(line, '"')
	for _, c := range text {
		if line = append(line, c); c == '"' {
			line = append(line, c)
		}
	}
	return append(line, '"')
}

// isFormula reports whether a spreadsheet might run text. A negative number is harmless.
func isFormula(text []byte) bool {
	text = bytes.TrimLeft(text, " ")
	return len(text) > 0 && strings.IndexByte("=+-@\t\r\n", text[0]) >= 0 && !value.IsNumber(text) && string(text) != "-Infinity"
}
