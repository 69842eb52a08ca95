package dashboard

import (
	"crypto/sha256"
	"fmt"
	"html/template"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/wording"
)

var templateFuncs = template.FuncMap{
	"number":       humanize.Comma,
	"plural":       wording.Count,
	"clock":        func(t time.Time) string { return t.Format("2 Jan 2006, 15:04:05 MST") },
	"join":         strings.Join,
	"words":        func(name any) string { return strings.ReplaceAll(fmt.Sprint(name), "_", " ") },
	"jobLink":      jobLink,
	"tableLink":    tableLink,
	"id":           func(name string) string { return fmt.Sprintf("%.6x", sha256.Sum256([]byte(name))) },
	"keyParts":     keyParts,
	"verdict":      wording.Verdict,
	"equalWord":    func(s reconcile.Summary) string { return wording.Kind(s, reconcile.Equal) },
	"showsChanged": wording.ShowsChanged,
	"scope":        wording.Scope,
	"structure":    wording.Structure,
	"patterns":     wording.Patterns,
	"trend":        wording.Trend,
	"omissions":    wording.Omissions,
	"driftCounts":  wording.DriftCounts,
	"writeCounts":  wording.WriteCounts,
}

// jobLink is relative to the dashboard's top, as every link is.
func jobLink(name string) string { return "jobs/" + url.PathEscape(name) }

func tableLink(job, table string) string {
	return jobLink(job) + "/table?table=" + url.QueryEscape(table)
}

// exactText is a value as a page shows it, to be copied.
type exactText struct {
	Name, Text string
	// Escaped is set for text that a page cannot hold, or that would not be seen. Text is then a quoted string.
	Escaped bool
}

func newExactText(name, text string) exactText {
	invisible := func(r rune) bool { return !unicode.IsPrint(r) }
	if text == "" || !utf8.ValidString(text) || strings.ContainsFunc(text, invisible) {
		return exactText{name, strconv.Quote(text), text != ""}
	}
	return exactText{Name: name, Text: text}
}

func keyParts(key history.Key, columns []string) (parts []exactText) {
	for _, column := range columns {
		parts = append(parts, newExactText(column, key.Value(column)))
	}
	return parts
}
