package dialects_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
)

// mirror asks for every kind of write, with no limit on deletes.
func mirror(t *testing.T) *reconcile.WriteOptions {
	return &reconcile.WriteOptions{
		Update:     true,
		Delete:     true,
		MaxDeletes: &reconcile.DeleteLimit{Percent: 100},
		UndoDir:    t.TempDir(),
	}
}

// written spells what a run did, as "drift: 1 inserted, 2 rejected".
func written(result *reconcile.PairResult) string {
	if result.Err != nil {
		return "error: " + result.Error
	}
	writes, parts := result.Writes, []string(nil)
	if result.Planned != nil {
		writes = *result.Planned
	}
	for i, rows := range []int64{writes.Inserted, writes.Updated, writes.Deleted, writes.Rejected} {
		if rows > 0 {
			parts = append(parts, fmt.Sprint(rows, " ", []string{"inserted", "updated", "deleted", "rejected"}[i]))
		}
	}
	return strings.TrimSuffix(string(result.Status)+": "+strings.Join(parts, ", "), ": ")
}

// wantWritten takes for an error any part of its message.
func wantWritten(t *testing.T, result *reconcile.PairResult, want string) {
	t.Helper()
	got := written(result)
	part, failure := strings.CutPrefix(want, "error: ")
	if got != want && (!failure || !strings.Contains(result.Error, part)) {
		t.Fatalf("got %s\nwant %s\n%s", got, want, reasons(result))
	}
}

func reasons(result *reconcile.PairResult) string {
	var text strings.Builder
	for _, r := range result.Rejections[:min(len(result.Rejections), 20)] {
		fmt.Fprintf(&text, "%v: %s\n", r.Key.Values(nil), r.Reason)
	}
	return text.String()
}

// contents returns a table's rows as the driver gives them, sorted.
func contents(db *dialecttest.DB, name string) string {
	return strings.Join(slices.Sorted(slices.Values(db.Rows("SELECT * FROM "+name))), " ")
}

func wantContents(t *testing.T, db *dialecttest.DB, name, want string) {
	t.Helper()
	if got := contents(db.For(t), name); got != want {
		t.Errorf("%s holds %.900q\nwant %.900q", name, got, want)
	}
}

func pairOf(
	t *testing.T,
	source *dialecttest.DB,
	from string,
	target *dialecttest.DB,
	to string,
	write *reconcile.WriteOptions,
) reconcile.Pair {
	return reconcile.Pair{Source: input(t, source.URL, from), Target: input(t, target.URL, to), Write: write}
}

// undo applies a run's undo script with the engine's own client, twice, which must do no harm.
func undo(t *testing.T, db *dialecttest.DB, result *reconcile.PairResult) {
	t.Helper()
	script, err := os.ReadFile(result.Undo)
	if err != nil {
		t.Fatal(err)
	}
	db.For(t).Apply(string(script) + string(script))
}

// wantUndoFails applies a run's undo script, which must stop with a message.
func wantUndoFails(t *testing.T, db *dialecttest.DB, result *reconcile.PairResult, message string) {
	t.Helper()
	client, err := db.Command()
	if err != nil {
		t.Fatal(err)
	}
	script, err := os.Open(result.Undo)
	if err != nil {
		t.Fatal(err)
	}
	defer script.Close()
	client.Stdin = script
	if output, err := client.CombinedOutput(); err == nil || !strings.Contains(string(output), message) {
		t.Errorf("the undo gave %v:\n%s", err, output)
	}
}

// script runs a pair as a script, which the engine's own client applies.
func script(t *testing.T, db *dialecttest.DB, pair reconcile.Pair) *reconcile.PairResult {
	t.Helper()
	var text strings.Builder
	options := *pair.Write
	options.Script, pair.Write = &text, &options
	result := run(t, pair, reconcile.Tuning{})
	db.For(t).Apply(text.String())
	return result
}

// writeCase is two small tables, and what a run makes of the target.
type writeCase struct {
	name string
	// The target's columns default to the source's.
	source, target table
	pair           reconcile.Pair
	// mirror updates and deletes too.
	mirror bool
	// unforeseen is set where only the write itself shows that a row is refused.
	unforeseen bool
	// want is as [written] spells it, holds as [contents] does, and reason is part of a rejection's.
	want, holds, reason string
}

// runWriteCases runs each case on each engine that its target suits: as a dry run, as a script and for real.
func runWriteCases(t *testing.T, cases []writeCase) {
	t.Parallel()
	dialecttest.Each(t, dialecttest.Engines, func(t *testing.T, db *dialecttest.DB) {
		for _, c := range cases {
			if c.target.columns == "" {
				c.target.columns = c.source.columns
			}
			if c.target.fits(db) {
				t.Run(c.name, func(t *testing.T) { c.run(t, db.For(t)) })
			}
		}
	})
}

func (c writeCase) run(t *testing.T, db *dialecttest.DB) {
	from := c.source.create(db)
	newPair := func(to string) reconcile.Pair {
		pair := c.pair
		pair.Source.Dataset, pair.Target.Dataset = input(t, db.URL, from).Dataset, input(t, db.URL, to).Dataset
		if c.mirror {
			pair.Write = mirror(t)
		} else if pair.Write == nil {
			pair.Write = &reconcile.WriteOptions{}
		}
		return pair
	}
	if !c.unforeseen {
		to, planned := c.target.create(db), strings.Replace(c.want, "repaired", "drift", 1)
		before, dry := contents(db, to), newPair(to)
		options := *dry.Write
		options.DryRun, dry.Write = true, &options
		wantWritten(t, run(t, dry, reconcile.Tuning{}), planned)
		wantContents(t, db, to, before)
		wantWritten(t, script(t, db, newPair(to)), planned)
		wantContents(t, db, to, c.holds)
	}
	to := c.target.create(db)
	before, result := contents(db, to), run(t, newPair(to), reconcile.Tuning{})
	wantWritten(t, result, c.want)
	if !strings.Contains(reasons(result), c.reason) {
		t.Errorf("the reasons lack %q:\n%s", c.reason, reasons(result))
	}
	again := run(t, newPair(to), reconcile.Tuning{})
	wantContents(t, db, to, c.holds)
	if again.Writes.Inserted+again.Writes.Updated+again.Writes.Deleted > 0 {
		t.Errorf("a second run: %s", written(again))
	}
	if result.Writes.Updated+result.Writes.Deleted > 0 {
		undo(t, db, result)
		wantContents(t, db, to, before)
	}
}
