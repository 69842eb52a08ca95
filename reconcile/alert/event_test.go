package alert

import (
	"strings"
	"testing"

	"github.com/reconcile/reconcile/reconcile"
)

func TestTextSaysWhatTheRunDidNotCover(t *testing.T) {
	text := newEvent(Drift, Run{
		Pairs: []reconcile.Summary{
			{Name: "empty", Status: reconcile.StatusEqual, Since: &reconcile.Window{Column: "updated"}},
			{Name: "audit", Status: reconcile.StatusDrift, CountsAfter: &reconcile.Counts{Extra: 2}},
		},
		LeftOut: []reconcile.Omission{{Name: "v", Kind: "view"}},
	}).Text()
	for _, want := range []string{
		"- audit: 2 rows differ after the run's writes", "whose updated is at or after",
		"no row was compared (in empty)", "left out 1 view: v",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, text)
		}
	}
}

func TestAlertsExplainTheDrift(t *testing.T) {
	patterns := []reconcile.Pattern{{Kind: "case", Column: "email", Rows: 12, Detail: "only the letter case differs"}}
	event := newEvent(Drift, Run{
		Pairs: []reconcile.Summary{{Name: "t", Status: reconcile.StatusDrift, Patterns: patterns}},
	})
	if !strings.Contains(event.Text(), "\n  - email, 12 rows: only the letter case differs\n") ||
		len(event.Pairs[0].Patterns) != 1 {
		t.Errorf("got %+v:\n%s", event, event.Text())
	}
}
