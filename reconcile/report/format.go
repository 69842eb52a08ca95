package report

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/reconcile/report/internal/view"
)

// Format is a kind of report.
type Format string

// The formats.
const (
	Text      Format = "text"
	JSON      Format = "json"
	JSONLines Format = "jsonl"
	CSV       Format = "csv"
	HTML      Format = "html"
	Markdown  Format = "markdown"
	SQL       Format = "sql"
)

// Formats lists the names of the formats.
var Formats = []string{
	string(Text), string(JSON), string(JSONLines), string(CSV), string(HTML), string(Markdown), string(SQL),
}

var byExtension = map[string]Format{
	".txt": Text, ".text": Text, ".log": Text, ".json": JSON, ".jsonl": JSONLines, ".ndjson": JSONLines,
	".csv": CSV, ".html": HTML, ".htm": HTML, ".md": Markdown, ".markdown": Markdown, ".sql": SQL,
}

// ChooseFormat returns the format that is named, else the one for a file's extension, else [Text].
func ChooseFormat(name, path string) (Format, error) {
	choices := strings.Join(Formats, ", ")
	switch {
	case slices.Contains(Formats, name):
		return Format(name), nil
	case name != "":
		return "", fmt.Errorf("%q is not one of %s", name, choices)
	case path == "":
		return Text, nil
	}
	if format, known := byExtension[strings.ToLower(filepath.Ext(path))]; known {
		return format, nil
	}
	return "", fmt.Errorf("the extension of %s does not give one: choose among %s", filepath.Base(path), choices)
}

// Limit is the number of rows that the format lists for each pair by default, as a [reconcile.Pair.Limit].
func (f Format) Limit() int {
	switch f {
	case Text, Markdown, SQL:
		return 20
	case HTML:
		return 1000
	default:
		return 0
	}
}

// WiderLimit returns the larger of two row limits, where 0 means no limit.
func WiderLimit(a, b int) int {
	if a == 0 || b == 0 {
		return 0
	}
	return max(a, b)
}

// TellsStatus reports whether the format shows verdicts, warnings and errors, and not only rows.
func (f Format) TellsStatus() bool { return f == JSON || f.forPeople() }

func (f Format) forPeople() bool { return f == Text || f == HTML || f == Markdown }

func (f Format) view(ctx context.Context, sections []Section) view.Report {
	return view.New(ctx, sections, f.Limit(), f.forPeople())
}
