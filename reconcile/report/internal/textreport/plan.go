package textreport

import (
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/wording"
)

// Plan prints the plan of one job: the facts about the job, then each pair's strategy and its reasons.
func (t *Printer) Plan(job string, facts []string, pairs []reconcile.Explanation) error {
	t.line(span{bold, job})
	for _, fact := range facts {
		t.line(span{dim, indent + fact})
	}
	for _, e := range pairs {
		t.explanation(e)
	}
	t.line()
	return t.err
}

func (t *Printer) explanation(e reconcile.Explanation) {
	status := reconcile.StatusEqual
	if e.Err != nil {
		status = reconcile.StatusError
	}
	title := []span{{plain, indent}, statusMark(status), {plain, " " + e.Name}}
	if e.Source != "" || e.Target != "" {
		title = append(title, span{dim, "  " + e.Source + " → " + e.Target})
	}
	t.line(title...)
	if e.Strategy != reconcile.Auto {
		method := string(e.Strategy) + " · " + wording.MatchedBy(e.Key)
		if e.Rows > 0 {
			method += " · about " + wording.Count(e.Rows, "row")
		}
		if e.Bytes > 0 {
			method += " · " + humanize.Bytes(uint64(e.Bytes)) + " to compare"
		}
		if e.SentBytes > 0 {
			method += ", " + humanize.Bytes(uint64(e.SentBytes)) + " to fetch"
		}
		if e.SentBytes > 0 && e.Strategy != reconcile.Scan && e.SentBytes < e.Bytes {
			method += " if few rows differ"
		}
		t.marked(blank(2), method)
	}
	known := reconcile.Summary{Schema: e.Schema, LeftOut: e.LeftOut, Replication: e.Replication}
	t.marked(blank(2), wording.Scope(known)...)
	if e.Why != "" {
		t.marked(span{dim, "  why: "}, e.Why)
	}
	if e.Advice != "" {
		t.marked(span{cyan, "  faster: "}, e.Advice)
	}
	if len(e.Shortcuts) > 0 {
		t.marked(span{dim, "  can use: "}, strings.Join(e.Shortcuts, ", "))
	}
	warnings := append(wording.UnpairedColumns(e.Schema), e.Warnings...)
	if e.Schema.Absent != "" {
		warnings = append(warnings, wording.AbsentTable(e.Schema))
	}
	t.marked(span{yellow, "  ! "}, warnings...)
	if e.Err != nil {
		t.marked(span{red, "  error: "}, e.Err.Error())
	}
}
