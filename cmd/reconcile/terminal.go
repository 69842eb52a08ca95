package main

import (
	"io"
	"os"
	"unicode"

	"golang.org/x/term"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/reconcile/reconcile/reconcile/report"
)

// isTerminal reports whether the file is a terminal that understands escape sequences.
func isTerminal(f *os.File) bool {
	return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
}

// writerFor returns the writer through which a format is printed to a stream. On a terminal it replaces control
// characters, except for the text format, which escapes them itself. Anywhere else the data is kept exact.
func writerFor(f *os.File, format report.Format) io.Writer {
	if format == report.Text || !isTerminal(f) {
		return f
	}
	return transform.NewWriter(f, runes.Map(func(r rune) rune {
		if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}))
}

// styleFor returns the style of text that suits a stream.
func styleFor(f *os.File) report.Style {
	style := report.Style{Format: report.Text, Encoders: encoders}
	if isTerminal(f) {
		style.Color = os.Getenv("NO_COLOR") == ""
		style.Width, _, _ = term.GetSize(int(f.Fd())) // An unknown width is the default one.
	}
	return style
}
