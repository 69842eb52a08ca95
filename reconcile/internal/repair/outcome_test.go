package repair_test

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/memtable"
)

func outcomes(t *testing.T, result *reconcile.PairResult) string {
	t.Helper()
	var all []string
	for finding, err := range result.Rows() {
		if err != nil {
			t.Fatal(err)
		}
		all = append(all, string(finding.Outcome))
	}
	return strings.Join(all, " ")
}

func TestEachRowHasItsOutcome(t *testing.T) {
	t.Parallel()
	for want, prepare := range map[string]func(pair *reconcile.Pair, source, target *memtable.Table){
		"updated inserted deleted":      func(*reconcile.Pair, *memtable.Table, *memtable.Table) {},
		"to_update to_insert to_delete": func(p *reconcile.Pair, _, _ *memtable.Table) { p.Write.DryRun = true },
		"not_written inserted not_written": func(p *reconcile.Pair, _, _ *memtable.Table) {
			p.Write = &reconcile.WriteOptions{}
		},
		"updated skipped deleted": func(_ *reconcile.Pair, _, target *memtable.Table) {
			target.Before = on(memtable.Begin, 1, func() error { target.Add(row{"3", "c"}); return nil })
		},
		"unconfirmed inserted not_written": func(_ *reconcile.Pair, _, target *memtable.Table) {
			target.Before = on(memtable.Commit, 2, func() error { return errors.New("the disk is full") })
		},
	} {
		source, target := drifted()
		pair := mirroring(t, source, target)
		prepare(&pair, source, target)
		if got := outcomes(t, run(t, pair)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestRejectionsAreGroupedPastThoseListed(t *testing.T) {
	t.Parallel()
	var rows []row
	for id := range 2400 {
		rows = append(rows, row{strconv.Itoa(id), "v"})
	}
	target := table()
	target.Refuse = func(r row) string {
		switch id, _ := strconv.Atoi(r[0]); {
		case id == 2399:
			return "Data too long for column 'v' at row 1"
		case id%2 == 0:
			return fmt.Sprintf("Duplicate entry 'x%d' for key 'u2'", id)
		}
		return ""
	}
	result := run(t, appending(table(rows...), target))
	var groups []string
	for _, g := range result.RejectionGroups {
		groups = append(groups, fmt.Sprint(g.Rows, " ", g.Reason))
	}
	const want = "1200 Duplicate entry … for key 'u2'; 1 Data too long for column 'v' at row 1"
	if got := strings.Join(groups, "; "); got != want {
		t.Errorf("got %s", got)
	}
	for finding := range result.Rows() {
		reason := target.Refuse(row{string(finding.Source.At(0).Bytes)})
		if finding.Reason != reason || (finding.Outcome == drift.Inserted) != (reason == "") {
			t.Fatalf("row %s: %s, %s", finding.Source.At(0), finding.Outcome, finding.Reason)
		}
	}
}
