package daemon

import (
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/alert"
	"github.com/reconcile/reconcile/reconcile/history"
)

func TestDriftIsAnnouncedOnceAcrossRestartsAndResolves(t *testing.T) {
	t.Parallel()
	onFakeClock(t, func(t *testing.T, s *site) {
		s.Configure(`
public_url: https://example.org/
jobs:
  j: {schedule: "@every 1s", source: db#a, target: db#c, settle: 0s, write: {if_exists: append}, alert: {to: [ops]}}`)
		d := s.start()
		event := s.ExpectEvent(alert.Drift)
		pair := event.Pairs[0]
		if pair.Writes.Inserted != 1 || pair.Remaining != 1 || !slices.Equal(pair.Columns, []string{"note"}) ||
			event.URL != "https://example.org/runs/1" ||
			!strings.Contains(event.Text(), "reconcile sync --job j --update --config "+s.File+"\n") {
			t.Errorf("event: %+v", event)
		}
		d.awaitText("/metrics", `reconcile_writes_total{job="j",kind="inserted",table="j"} 1`)
		d.stop()

		s.start().awaitLog("run finished", 1)
		s.DB.Exec("update c set note = 'y' where id = 2")
		s.ExpectEvent(alert.Resolved)
	})
}

func TestManualRunSharesTheAlertMemory(t *testing.T) {
	t.Parallel()
	onFakeClock(t, func(t *testing.T, s *site) {
		s.Configure(`
jobs:
  j: {source: db#a, target: db#c, settle: 0s, alert: {}}
  beat: {source: db#a, target: db#c, settle: 0s, heartbeat: HOOK}
  broken: {source: db#a, target: db#absent, heartbeat: HOOK}`)
		s.start()
		s.Run("j", true)
		s.Run("beat", true)
		s.Run("broken", false)
		s.Run("j", false)
		s.Run("j", false)
		s.Run("beat", false)
		if event := s.ExpectEvent(alert.Drift); event.Run != 4 {
			t.Errorf("the first alert is for run %d", event.Run)
		}
		s.ExpectEvent("heartbeat")
	})
}

func TestFailuresLeaveTheDaemonUp(t *testing.T) {
	t.Parallel()
	onFakeClock(t, func(t *testing.T, s *site) {
		s.Runner.OpenFile = func(reconcile.File) (reconcile.Dataset, error) { panic("a fault in a reader") }
		s.Configure(`
jobs:
  panics: {schedule: "@every 1s", source: a.csv, target: db#a, alert: {}}
  slow: {schedule: "@every 1s", source: db#a, target: db#c, settle: 1h, timeout: 200ms}
  healthy: {schedule: "@every 1s", source: db#a, target: db#b}`)
		d := s.start()
		s.ExpectEvent(alert.Error)
		d.awaitText("/api/jobs/panics", "a fault in a reader")
		d.awaitText("/api/jobs/slow", "timeout of 200ms")
		d.awaitText("/metrics", `reconcile_last_run_failed{job="panics"} 1`,
			`reconcile_last_run_failed{job="healthy"} 0`)
		eventually(t, "a second run after the panic", func() bool { return len(s.Runs("panics")) >= 2 })
	})
}

func TestValueQuotedByAServerStaysInTheHistory(t *testing.T) {
	t.Parallel()
	s, db := newSite(t), dialecttest.New(t, dialecttest.Postgres)
	db.Exec("create table t (id int primary key, note text)", "insert into t values (1, 'private')")
	s.Configure(`
jobs:
  j: {schedule: "@every 1s", source: "` + db.Table("t") + `", target: db#a,
    source_where: "note::int > 0", alert: {}}`)
	d := s.start()
	alerted, logged := s.ExpectEvent(alert.Error).Pairs[0].Error, d.awaitLog("pair failed", 1)["error"]
	for _, text := range []string{alerted, logged} {
		if strings.Contains(text, "private") || !strings.Contains(text, "invalid_text_representation") {
			t.Errorf("got %s", text)
		}
	}
	d.awaitText("/api/runs/1", "private")
}

func TestNoOverlapAndACapOnJobs(t *testing.T) {
	t.Parallel()
	onFakeClock(t, func(t *testing.T, s *site) {
		const jobs = `
jobs:
  one: {schedule: "@every 1s", source: db#a, target: db#c, settle: 1h, alert: {}}
  two: {schedule: "@every 1s", source: db#a, target: db#c, settle: 1h, alert: {}}`
		s.Configure("max_jobs: 1" + jobs)
		d := s.start()
		d.awaitText("/api/jobs", `"state":"queued"`, `"phase":"settling"`)
		d.reload()
		d.awaitLog("run skipped: the last one has not ended", 4)
		d.stop()
		if runs := s.Runs(""); len(runs) != 1 || runs[0].Status != history.Interrupted || len(s.Events) > 0 {
			t.Errorf("%d alerts, and the runs %+v", len(s.Events), runs)
		}
	})
}

func TestRunsStartWhenTheyAreDue(t *testing.T) {
	t.Parallel()
	onFakeClock(t, func(t *testing.T, s *site) {
		s.Configure(`jobs: {j: {schedule: "30 2 * * *", timezone: UTC, source: db#a, target: db#b}}`)
		s.start()
		advance(48 * time.Hour)
		var started []string
		for _, run := range s.Runs("j") {
			started = append(started, run.Started.UTC().Format(time.DateTime))
		}
		// The fake clock starts with the year 2000.
		if !slices.Equal(started, []string{"2000-01-02 02:30:00", "2000-01-01 02:30:00"}) {
			t.Errorf("runs started at %q", started)
		}
	})
}

func TestOneCatchUpAfterDowntime(t *testing.T) {
	t.Parallel()
	onFakeClock(t, func(t *testing.T, s *site) {
		s.Configure(`
jobs:
  missed: {schedule: "@every 1h", source: db#a, target: db#b}
  stopped: {schedule: "@every 1h", source: db#a, target: db#c, settle: 1h}
  new: {schedule: "@every 1h", source: db#a, target: db#b}`)
		store := must(history.Open(t.Context(), string(must(s.Load()).Config.State)))
		defer store.Close()
		for _, name := range []string{"missed", "stopped"} {
			must(store.RegisterSchedule(t.Context(), name, "@every 1h", time.Now().Add(-50*time.Hour)))
		}
		for range 2 {
			d := s.start()
			d.awaitText("/api/jobs/missed", `"state":"equal"`)
			d.awaitText("/api/jobs/stopped", `"phase":"settling"`)
			d.stop()
		}
		for name, want := range map[string]int{"missed": 1, "stopped": 2, "new": 0} {
			if runs := s.Runs(name); len(runs) != want || want > 0 && runs[0].Trigger != history.CatchUp {
				t.Errorf("%s: want %d catch-up runs, got %+v", name, want, runs)
			}
		}
	})
}

func TestReload(t *testing.T) {
	t.Parallel()
	onFakeClock(t, func(t *testing.T, s *site) {
		const first = `jobs: {first: {schedule: "@every 1s", source: db#a, target: db#b}}`
		s.Configure(first)
		d := s.start()
		neverDue := strings.Replace(first, "@every 1s", "0 0 30 2 *", 1)
		for i, bad := range []string{neverDue, "state: elsewhere\n" + first, ""} {
			s.Configure(bad)
			d.reload()
			d.awaitLog("reload failed; keeping the old configuration", i+1)
		}
		d.awaitText("/metrics", "reconcile_config_last_reload_successful 0")
		d.awaitLog("run finished", d.logs.FilterMessage("run finished").Len()+1)

		s.Configure(strings.Replace(first, "first", "second", 1))
		d.reload()
		eventually(t, "the new job", func() bool { return len(s.Runs("second")) >= 2 })
		if old, added := s.Runs("first"), s.Runs("second"); old[0].ID > added[0].ID-2 {
			t.Errorf("the removed job still runs: %+v", old[0])
		}
		d.awaitText("/metrics", "reconcile_config_last_reload_successful 1")
	})
}

func TestSecondDaemonIsRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Configure(`jobs: {j: {source: db#a, target: db#b}}`)
	s.start()
	err := Run(t.Context(), Options{Load: s.Load, Log: zap.NewNop()})
	if err == nil || !strings.Contains(err.Error(), "another daemon") {
		t.Errorf("got %v", err)
	}
}

func TestRetention(t *testing.T) {
	t.Parallel()
	onFakeClock(t, func(t *testing.T, s *site) {
		s.Configure("retention: 90m\njobs: {j: {source: db#a, target: db#b}}")
		for range 3 {
			s.Run("j", false)
			advance(time.Hour)
		}
		runs := s.Runs("j")
		if len(runs) != 2 || runs[0].ID != 3 || runs[1].ID != 2 {
			t.Errorf("got %+v", runs)
		}
	})
}
