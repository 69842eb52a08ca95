package history

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"time"

	"github.com/jmoiron/sqlx"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/value"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func open(t *testing.T, dir string) *Store {
	t.Helper()
	store := must(Open(t.Context(), dir))
	t.Cleanup(func() { store.Close() })
	return store
}

func begin(t *testing.T, s *Store, job string) *Recording {
	return must(s.Begin(t.Context(), job, Manual, false, func() {}))
}

func verdict(status reconcile.Status) *reconcile.Result {
	return &reconcile.Result{Pairs: []*reconcile.PairResult{{Summary: reconcile.Summary{Name: "t", Status: status}}}}
}

func record(t *testing.T, s *Store, job string, result *reconcile.Result) Run {
	t.Helper()
	recording := begin(t, s, job)
	if err := recording.Finish(t.Context(), result); err != nil {
		t.Fatal(err)
	}
	return recording.Run
}

func TestRunReadsBackAsRecorded(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "a #state 100%")
	result := verdict(reconcile.StatusDrift)
	pair := result.Pairs[0]
	pair.Key = []string{"id", "email", "note"}
	pair.Counts = reconcile.Counts{Source: 1, Target: 2, Equal: 3, Changed: 4, Missing: 5, Extra: 6, DuplicateKeys: 7}
	pair.Writes, pair.Remaining = reconcile.Writes{Inserted: 8, Updated: 9, Deleted: 10, Rejected: 11}, 12
	key := value.Row(value.Of(value.Number, "9007199254740993"), value.Value{Kind: value.Masked},
		value.Of(value.Text, "<"+strings.Repeat("é", 500)))
	pair.Rejections = []reconcile.Rejection{{Key: key, Reason: "too long"}}
	want := record(t, open(t, dir), "a/../b", result)

	got := must(open(t, dir).Run(t.Context(), want.ID))
	if !reflect.DeepEqual(got, want) || got.Counts != pair.Counts || got.Writes != pair.Writes {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
	wantKey := `id=9007199254740993, email="***", note="<` + strings.Repeat("é", 127) + `…"`
	text := got.Pairs[0].Rejections[0].Key.Text(pair.Key)
	if text != wantKey {
		t.Errorf("key: %s", text)
	}
	for path, want := range map[string]os.FileMode{".": 0o700, fileName: 0o600, fileName + "-wal": 0o600} {
		mode := must(os.Stat(filepath.Join(dir, path))).Mode().Perm()
		if mode != want && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %o, want %o", path, mode, want)
		}
	}
}

func TestRunIsInterruptedOnceItsProcessIsGone(t *testing.T) {
	dir := t.TempDir()
	recording, reader := begin(t, open(t, dir), "job"), open(t, dir)
	status := must(reader.Run(t.Context(), recording.ID)).Status
	if status != Running {
		t.Errorf("while the lock is held: %s", status)
	}
	recording.unlock()
	status = must(reader.Run(t.Context(), recording.ID)).Status
	if status != Interrupted {
		t.Errorf("after the lock is freed: %s", status)
	}
}

func TestJobWaitsForItselfOnly(t *testing.T) {
	dir := t.TempDir()
	first, other := begin(t, open(t, dir), "job"), open(t, dir)
	record(t, other, "another", verdict(reconcile.StatusEqual))

	ctx, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	_, err := other.Begin(ctx, "job", Manual, false, func() {})
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("began beside a run of the same job: %v", err)
	}
	second := must(
		other.Begin(
			t.Context(),
			"job",
			Manual,
			false,
			func() { _ = first.Finish(t.Context(), verdict(reconcile.StatusDrift)) },
		),
	)
	standing := must(other.Standing(t.Context(), "job"))
	if standing.Running.ID != second.ID || standing.Last.ID != first.ID {
		t.Errorf("standing: %+v", standing)
	}
}

func TestManyOpenAFreshFolderAtOnce(t *testing.T) {
	dir := t.TempDir()
	var all sync.WaitGroup
	for _, job := range strings.Fields("a b c d e f") {
		all.Go(func() { record(t, open(t, dir), job, verdict(reconcile.StatusEqual)) })
	}
	all.Wait()
	runs := must(open(t, dir).Runs(t.Context(), "", 0))
	if len(runs) != 6 {
		t.Errorf("%d runs, want 6", len(runs))
	}
}

func TestPruneKeepsWhereAJobStands(t *testing.T) {
	s := open(t, t.TempDir())
	for _, status := range []reconcile.Status{"equal", "equal", "error", "error"} {
		record(t, s, "job", verdict(status))
	}
	for _, c := range []struct {
		before time.Duration
		left   int
	}{{-time.Hour, 4}, {time.Hour, 2}} {
		if err := s.Prune(t.Context(), time.Now().Add(c.before)); err != nil {
			t.Fatal(err)
		}
		var pairs int
		_ = s.db.Get(&pairs, "SELECT count(*) FROM pairs")
		runs := must(s.Runs(t.Context(), "job", 0))
		if len(runs) != c.left || pairs != c.left {
			t.Errorf("%d runs and %d pairs, want %d", len(runs), pairs, c.left)
		}
	}
	standing := must(s.Standing(t.Context(), "job"))
	if standing.Last.ID != 4 || standing.LastSuccess.ID != 2 {
		t.Errorf("standing: %+v", standing)
	}
}

func TestChangedScheduleOwesNothing(t *testing.T) {
	s, monday := open(t, t.TempDir()), time.UnixMilli(1_800_000_000_000)
	friday := monday.AddDate(0, 0, 4)
	for _, c := range []struct {
		schedule  string
		now, want time.Time
	}{{"@daily", monday, monday}, {"@daily", friday, monday}, {"@hourly", friday, friday}} {
		got := must(s.RegisterSchedule(t.Context(), "job", c.schedule, c.now))
		if !got.Equal(c.want) {
			t.Errorf("%s at %v: served up to %v, want %v", c.schedule, c.now, got, c.want)
		}
	}
}

// restore makes a state folder from a dump.
func restore(t *testing.T, dump string) string {
	dir := t.TempDir()
	db := sqlx.MustOpen("sqlite3", filepath.Join(dir, fileName))
	defer db.Close()
	db.MustExec(dump)
	return dir
}

// Every release must open what version 1 wrote, so the dump never changes.
func TestOpensVersion1(t *testing.T) {
	s := open(t, restore(t, string(must(os.ReadFile("testdata/version1.sql")))))
	ctx := t.Context()

	run := must(s.Run(ctx, 1))
	run.Started, run.Finished = run.Started.UTC(), run.Finished.UTC()
	got := string(must(json.MarshalIndent(run, "", " "))) + "\n"
	want := string(must(os.ReadFile("testdata/version1.json")))
	if got != want {
		t.Errorf("run 1 is\n%s\nwant\n%s", got, want)
	}
	status := must(s.Run(ctx, 2)).Status
	if status != Interrupted {
		t.Errorf("the run that was left running is %s", status)
	}
	if served := must(
		s.RegisterSchedule(ctx, "orders", "30 2 * * * Europe/Berlin", time.UnixMilli(2e12)),
	); served.UnixMilli() != 1798853400000 {
		t.Errorf("served up to %v", served)
	}
	memory := must(s.AlertMemory(ctx, "orders", "ops"))
	if !strings.Contains(string(memory), `"open":"drift"`) {
		t.Errorf("alert memory: %s", memory)
	}
	recording, result := begin(t, s, "orders"), verdict(reconcile.StatusDrift)
	pair := result.Pairs[0]
	pair.Name, pair.Remaining = run.Pairs[0].Name, 1
	err := recording.RememberDifferences(ctx, result)
	if err != nil || !pair.DriftedSince.Equal(run.Started) || pair.New != nil {
		t.Errorf("the trend is %+v: %v", pair.Trend, err)
	}
	recording.unlock()
	next := record(t, s, "orders", verdict(reconcile.StatusEqual))
	if next.ID != 4 {
		t.Errorf("the next run has id %d", next.ID)
	}
}

func TestVersion1DriftUnderEqualIsNotCounted(t *testing.T) {
	dump := string(must(os.ReadFile("testdata/version1.sql"))) + `
		UPDATE runs SET status = 'equal' WHERE id = 1;
		INSERT INTO pairs VALUES (1, 99,
			'{"status":"equal","counts":{"extra":2},"schema":{"source_only":["a"],"absent":"target"}}');`
	run := must(open(t, restore(t, dump)).Run(t.Context(), 1))
	got := run.Pairs[len(run.Pairs)-1].NotCounted
	if got != (reconcile.Amounts{Extra: 2, Schema: 2}) || run.NotCounted != 4 || run.Label() != "drift not counted" {
		t.Errorf("the pair has %+v, and the run is %s with %d", got, run.Label(), run.NotCounted)
	}
}

func TestRunKeepsWhatItsStatusDoesNotTell(t *testing.T) {
	s, result := open(t, t.TempDir()), verdict(reconcile.StatusRepaired)
	pair, writes := result.Pairs[0], reconcile.Writes{Inserted: 1, Gone: 2, Skipped: 3}
	pair.Counts, pair.Writes, pair.Since = reconcile.Counts{Missing: 6}, writes, &reconcile.Window{Column: "at"}
	record(t, s, "job", result)
	run := must(s.Runs(t.Context(), "job", 0))[0]
	if run.Writes != writes || run.Note != "only recent rows" {
		t.Errorf("got %+v", run)
	}
}

func TestMigrationIsAllOrNothing(t *testing.T) {
	s := open(t, t.TempDir())
	upgrade := func(third string) (version int, err error) {
		scripts := fstest.MapFS{
			"migrations/001.sql": {Data: []byte("not run again")},
			"migrations/002.sql": {Data: []byte("CREATE TABLE later (a)")},
			"migrations/003.sql": {Data: []byte(third)},
		}
		s.db.MustExec("PRAGMA user_version = 1")
		err = s.transact(t.Context(), func(tx *sqlx.Tx) error { return migrate(t.Context(), tx, scripts) })
		_ = s.db.Get(&version, "PRAGMA user_version")
		return version, err
	}
	version, err := upgrade("nonsense")
	if version != 1 || err == nil {
		t.Errorf("a failed upgrade: version %d, %v", version, err)
	}
	version, err = upgrade("ALTER TABLE later ADD b")
	if version != 3 || err != nil {
		t.Errorf("an upgrade: version %d, %v", version, err)
	}
}

func TestLaterSchemaIsRefused(t *testing.T) {
	if _, err := Open(t.Context(), restore(t, "PRAGMA user_version = 99")); err == nil ||
		!strings.Contains(err.Error(), "version 99") {
		t.Errorf("got %v", err)
	}
}
