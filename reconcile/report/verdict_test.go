package report

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/reconcile/reconcile/reconcile"
)

func sectionOf(summaries ...reconcile.Summary) Section {
	result := &reconcile.Result{}
	for _, s := range summaries {
		result.Pairs = append(result.Pairs, &reconcile.PairResult{Summary: s})
	}
	return Section{Result: result}
}

func TestEveryReportExplainsItsVerdict(t *testing.T) {
	agreed, lacking := reconcile.Counts{Source: 2, Target: 2, Equal: 2}, reconcile.Counts{Source: 4, Missing: 4}
	since := &reconcile.Window{Column: "at", Cutoff: time.Date(2026, 1, 2, 4, 0, 0, 0, time.FixedZone("", 3600))}
	for _, c := range []struct {
		summary reconcile.Summary
		want    []string
	}{
		{
			reconcile.Summary{Status: reconcile.StatusEqual, Counts: agreed, Since: since},
			[]string{"equal in the recent rows", "at is at or after 2026-01-02 03:00:00 UTC"},
		},
		{
			reconcile.Summary{Status: reconcile.StatusEqual, Since: since},
			[]string{"no row was compared: none is recent"},
		},
		{
			reconcile.Summary{Status: reconcile.StatusDrift, Counts: agreed, CountsAfter: &reconcile.Counts{Extra: 2}},
			[]string{"2 rows differ after the run", "Compared again after the writes: 2 extra rows"},
		},
		{
			reconcile.Summary{
				Status: reconcile.StatusRepaired, Counts: lacking, CountsAfter: &agreed,
				Writes: reconcile.Writes{Inserted: 1, Gone: 2, Skipped: 1},
			},
			[]string{"1 row inserted, 2 rows gone from the source, 1 row skipped", "writes: no row differs"},
		},
	} {
		section := sectionOf(c.summary)
		var brief strings.Builder
		if err := (Style{}).WriteBrief(t.Context(), &brief, section); err != nil {
			t.Fatal(err)
		}
		text, page := printed(t, Style{Format: Text}, section), printed(t, Style{Format: HTML}, section)
		for _, report := range []string{text, page, brief.String()} {
			for _, want := range c.want {
				if !strings.Contains(report, want) {
					t.Errorf("no %q in:\n%s", want, report)
				}
			}
		}
	}
}

func TestKeysAloneHaveNoCountOfChangedRows(t *testing.T) {
	count := regexp.MustCompile(`0 +changed|target +changed|\| changed \||>changed<`)
	for scope, want := range map[reconcile.Scope]bool{reconcile.ScopeFull: true, reconcile.ScopeKeys: false} {
		s := reconcile.Summary{
			Status: reconcile.StatusDrift, Counts: reconcile.Counts{Source: 3, Target: 2, Equal: 2, Missing: 1},
			Coverage: reconcile.Coverage{Scope: scope},
		}
		for _, format := range []Format{Text, Markdown, HTML} {
			for _, section := range []Section{sectionOf(s), sectionOf(s, s)} {
				report := printed(t, Style{Format: format}, section)
				if count.MatchString(report) != want {
					t.Errorf("with the scope %s:\n%s", scope, report)
				}
			}
		}
	}
}

func TestHundredsOfNamesMakeAShortText(t *testing.T) {
	var pairs []reconcile.Summary
	var views []reconcile.Omission
	for i := range 300 {
		name := fmt.Sprint("name", i)
		pairs = append(pairs, reconcile.Summary{
			Name: name, Status: reconcile.StatusEqual, LeftOut: reconcile.LeftOut{Columns: []string{name}},
		})
		views = append(views, reconcile.Omission{Name: name, Kind: "view"})
	}
	pairs[299].LeftOut.Filtered = []string{"source"}
	section := sectionOf(pairs...)
	section.Result.LeftOut = views
	var brief strings.Builder
	if err := (Style{}).WriteBrief(t.Context(), &brief, section); err != nil {
		t.Fatal(err)
	}
	text := brief.String()
	if len(text) > 1000 || !strings.Contains(text, "300 views") || !strings.Contains(text, "source (in name299)") {
		t.Errorf("got:\n%s", text)
	}
	got := strings.Count(printed(t, Style{Format: JSON}, section), `"kind":"view"`)
	if got != 300 {
		t.Errorf("JSON names %d views", got)
	}
}
