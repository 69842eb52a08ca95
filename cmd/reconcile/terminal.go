package main

import (
	"os"

	"golang.org/x/term"

	"github.com/reconcile/reconcile/reconcile/report"
)

// isTerminal reports whether a person watches the file, on a screen that takes escape sequences.
func isTerminal(f *os.File) bool {
	return term.IsTerminal(int(f.Fd())) && os.Getenv("TERM") != "dumb"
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
