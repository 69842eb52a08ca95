package daemon

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile/accept"
	"github.com/reconcile/reconcile/reconcile/alert"
	"github.com/reconcile/reconcile/reconcile/history"
)

func wantUnhealthy(t *testing.T, d *running) {
	t.Helper()
	if status, _ := d.get("/healthz"); status != 503 {
		t.Errorf("/healthz gave %d", status)
	}
}

func TestLostStateFolder(t *testing.T) {
	t.Parallel()
	for recovery, mend := range map[string]func(dir string, d *running){
		"put back":   func(dir string, _ *running) { _ = os.Rename(dir+".old", dir) },
		"made again": func(dir string, _ *running) { _ = os.Mkdir(dir, 0o700) },
		"reload":     func(_ string, d *running) { d.reload() },
	} {
		onFakeClock(t, func(t *testing.T, s *site) {
			s.Configure(`
jobs:
  j: {schedule: "@every 1h", source: db#a, target: db#b, settle: 0s, alert: {},
    write: {update: true, delete: true, max_deletes: 100%}}`)
			d := s.start()
			advance(90 * time.Minute)
			d.awaitText("/healthz", "ok")
			if err := os.Rename(s.StateDir(), s.StateDir()+".old"); err != nil {
				t.Fatal(err)
			}
			wantUnhealthy(t, d)
			s.DB.Exec("delete from b where id = 1", "update b set note = 'edit' where id = 2",
				"insert into b values (9, '')")
			advance(3 * time.Hour)
			if event := s.ExpectEvent(alert.State); !strings.Contains(event.Message, "removed") {
				t.Errorf("got %+v", event)
			}
			s.ExpectEvent(alert.Drift)
			s.ExpectQuiet()
			wantUnhealthy(t, d)
			d.awaitText("/metrics", "reconcile_state_healthy 0", `reconcile_drift_remaining{job="j",table="j"} 2`)
			rows := s.DB.Rows("select * from b order by id")
			if !slices.Equal(rows, []string{"1|x", "2|edit", "3|z", "9|"}) {
				t.Errorf("want only the append, got %q", rows)
			}

			mend(s.StateDir(), d)
			advance(time.Hour)
			first, second := s.ExpectEvent(alert.Resolved), s.ExpectEvent(alert.Resolved)
			if first.Job+second.Job != "j" {
				t.Errorf("%s: resolved %q and %q", recovery, first.Job, second.Job)
			}
			d.awaitText("/healthz", "ok")
			if run := s.Runs("j")[0]; run.Writes.Updated != 1 || run.Writes.Deleted != 1 || run.ID != 2 {
				t.Errorf("%s: got %+v", recovery, run)
			}
			if err := Run(t.Context(), Options{Load: s.Load, Log: zap.NewNop()}); err == nil {
				t.Errorf("%s: a second daemon ran", recovery)
			}
		})
	}
}

func TestReplacedStateOverwritesNoAcceptedRow(t *testing.T) {
	t.Parallel()
	onFakeClock(t, func(t *testing.T, s *site) {
		s.Configure(`jobs: {j: {schedule: "@every 1h", source: db#a, target: db#c, settle: 0s, write: {update: true}}}`)
		s.Run("j", true)
		s.Accept(accept.Request{})
		d := s.start()
		_ = os.RemoveAll(s.StateDir())
		s.Run("j", true) // This makes a new folder.
		advance(2 * time.Hour)
		d.awaitText("/", "without the accepted differences")
		if got := s.DB.Rows("select * from c"); !slices.Equal(got, []string{"1|x", "2|private"}) {
			t.Errorf("the target has %q", got)
		}
		d.reload()
		d.awaitText("/healthz", "ok")
	})
}

// refuseStateWrites has triggers refuse the history's writes, as a full disk does.
func (s *site) refuseStateWrites() {
	state := must(dialecttest.SQLiteFile(filepath.Join(s.StateDir(), "history.db"))).SQL
	defer state.Close()
	for _, table := range []string{"runs", "alerts"} {
		must(state.Exec("create trigger full_" + table + " before insert on " + table +
			" begin select raise(fail, 'full'); end"))
	}
}

func TestStateThatTakesNoWritesAlertsOnce(t *testing.T) {
	t.Parallel()
	onFakeClock(t, func(t *testing.T, s *site) {
		s.Configure(`jobs: {j: {schedule: "@hourly", source: db#a, target: db#c, settle: 0s,
  write: {update: true}, alert: {}}}`)
		s.start()
		advance(time.Second)
		s.refuseStateWrites()
		advance(3 * time.Hour)
		kinds := []alert.Kind{(<-s.Events).Kind, (<-s.Events).Kind}
		s.ExpectQuiet()
		slices.Sort(kinds)
		if !slices.Equal(kinds, []alert.Kind{alert.Drift, alert.State}) ||
			s.DB.Rows("select note from c where id = 2")[0] != "private" {
			t.Errorf("got %q, or the row was updated", kinds)
		}
	})
}

func TestHungAndStarvedJobsAreOverdue(t *testing.T) {
	t.Parallel()
	onFakeClock(t, func(t *testing.T, s *site) {
		s.Configure(`
max_jobs: 1
jobs:
  hung: {schedule: "0 * * * *", source: db#a, target: db#c, settle: 5h, fail_on: [extra], alert: {}}
  starved: {schedule: "30 * * * *", source: db#a, target: db#b, alert: {overdue: 10m}}`)
		d := s.start()
		advance(95 * time.Minute)
		s.ExpectQuiet()
		advance(4 * time.Hour)
		event := s.ExpectEvent(alert.Overdue)
		if event.Job != "starved" || !strings.HasSuffix(event.Message, ": hung.") {
			t.Errorf("got %+v", event)
		}
		if event := s.ExpectEvent(alert.Overdue); event.Job != "hung" || !strings.Contains(event.Message, "settling") {
			t.Errorf("got %+v", event)
		}
		s.ExpectQuiet()
		d.awaitText("/metrics", `reconcile_overdue{job="starved"} 1`)
		s.DB.Exec("delete from c", "insert into c select * from a")
		advance(30 * time.Minute)
		s.ExpectEvent(alert.Resolved)
		s.ExpectEvent(alert.Resolved)
	})
}

func TestRetries(t *testing.T) {
	t.Parallel()
	onFakeClock(t, func(t *testing.T, s *site) {
		s.Configure(`
jobs:
  late: {schedule: "@daily", source: db#a, target: db#late, retries: 3, retry_delay: 1m, alert: {}}
  never: {schedule: "@daily", source: db#a, target: db#never, retries: 2, retry_delay: 1m, alert: {}}`)
		s.start()
		advance(time.Until(must(config.ParseSchedule("@daily", "")).Next(time.Now())) + 2*time.Minute)
		s.ExpectQuiet()
		s.DB.Exec("create table late as select * from a")
		advance(time.Hour)
		if event := s.ExpectEvent(alert.Error); event.Job != "never" {
			t.Errorf("got %+v", event)
		}
		s.ExpectQuiet()
		late, never := s.Runs("late"), s.Runs("never")
		if len(late) != 3 || len(never) != 3 || late[0].Status != "equal" || late[0].Trigger != history.Retry {
			t.Errorf("got %+v and %+v", late, never)
		}
	})
}

func TestUnsetVariableStopsOnlyItsJob(t *testing.T) {
	t.Parallel()
	onFakeClock(t, func(t *testing.T, s *site) {
		s.Configure(`
jobs:
  unset: {schedule: "@every 1h", source: db#a, target: db#c, where: "${RECONCILE_UNSET}", write: {}, alert: {}}
  other: {schedule: "@every 1h", source: db#a, target: db#b}`)
		d := s.start()
		d.awaitText("/metrics", `reconcile_writes_total{job="other",kind="inserted",table="other"} 0`)
		advance(61 * time.Minute)
		if got := s.ExpectEvent(alert.Error).Pairs[0].Error; !strings.Contains(got, "RECONCILE_UNSET is not set") {
			t.Errorf("got %s", got)
		}
		d.awaitText("/api/jobs/other", `"state":"equal"`)
	})
}
