package csvfile

import (
	"bytes"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

type encoder struct {
	out           io.Writer
	separator     separator
	guardFormulas bool
	// quoted marks the bytes that make a field need quotes.
	quoted             [256]bool
	header, line, text []byte
}

// NewEncoder returns an encoder of comma-separated values, and writes the header.
func NewEncoder(out io.Writer, columns []dataset.Column, options codec.EncoderOptions) (codec.Encoder, error) {
	return separator(',').newEncoder(out, columns, options)
}

// NewTSVEncoder returns an encoder of tab-separated values, and writes the header.
func NewTSVEncoder(out io.Writer, columns []dataset.Column, options codec.EncoderOptions) (codec.Encoder, error) {
	return separator('\t').newEncoder(out, columns, options)
}

func (sep separator) newEncoder(
	out io.Writer, columns []dataset.Column, options codec.EncoderOptions,
) (codec.Encoder, error) {
	e := &encoder{out: out, separator: sep, guardFormulas: options.GuardFormulas}
	if len(columns) == 0 {
		return e, nil
	}
	// In the header, and in a file of one column, any of the separators is quoted,
	// since a reader could otherwise detect it as the file's own.
	for _, c := range []byte("\"\r\n" + separators) {
		e.quoted[c] = true
	}
	e.header = e.appendLine(nil, codec.NameCells(columns), quoteIfNeeded)
	for _, c := range []byte(separators) {
		e.quoted[c] = separator(c) == sep || len(columns) == 1 || options.GuardFormulas && c != '|'
	}
	_, err := out.Write(e.header)
	return e, err
}

func (e *encoder) Write(row value.Cells) error {
	e.line = e.appendLine(e.line[:0], row, quoteIfNeeded)
	if bytes.Equal(e.line, e.header) { // The reader would refuse the row as a repeated header.
		e.line = e.appendLine(e.line[:0], row, quoteAll)
	}
	_, err := e.out.Write(e.line)
	return err
}

func (e *encoder) Finish() error { return nil }

// quoting says which fields of a line are put in quotes. NULL never is.
type quoting int

const (
	quoteIfNeeded quoting = iota
	quoteAll
)

func (e *encoder) appendLine(line []byte, row value.Cells, mode quoting) []byte {
	for i, v := range row.All() {
		if i > 0 {
			line = append(line, byte(e.separator))
		}
		if v.Kind == value.Null {
			continue
		}
		// These kinds hold no separator, and only the date -infinity could be taken for a formula.
		safe := v.Kind.Numeric() || v.Kind.Dated() || v.Kind == value.Bool
		if mode == quoteIfNeeded && safe && string(v.Bytes) != "-infinity" {
			line = value.AppendText(line, v)
			continue
		}
		e.text = codec.AppendValidText(e.text[:0], v)
		if e.guardFormulas && isFormula(e.text) {
			e.text = codec.AppendValidText(append(e.text[:0], '\''), v)
		}
		if mode == quoteAll || e.needsQuotes(e.text) {
			line = appendQuotedField(line, e.text)
		} else {
			line = append(line, e.text...)
		}
	}
	return append(line, '\n')
}

func (e *encoder) needsQuotes(text []byte) bool {
	for _, c := range text {
		if e.quoted[c] {
			return true
		}
	}
	first, _ := utf8.DecodeRune(text)
	return len(text) == 0 || unicode.IsSpace(first) || string(text) == backslashNull || string(text) == wordNull
}

func appendQuotedField(line, text []byte) []byte {
	line = append(line, '"')
	for _, c := range text {
		line = append(line, c)
		if c == '"' {
			line = append(line, c)
		}
	}
	return append(line, '"')
}

// isFormula reports whether a spreadsheet might run text. A negative number is harmless.
func isFormula(text []byte) bool {
	text = bytes.TrimLeft(text, " ")
	return len(text) > 0 && strings.IndexByte("=+-@\t\r\n", text[0]) >= 0 && !value.IsNumber(text) &&
		string(text) != "-Infinity"
}
