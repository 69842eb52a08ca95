package accept_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/accept"
	"github.com/reconcile/reconcile/reconcile/alert"
	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/recorder/recordertest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// lastPair runs the job j, and returns its one pair as it was recorded.
func lastPair(s *recordertest.Site, dryRun bool) history.Pair {
	s.Run("j", dryRun)
	records := s.Open()
	defer records.Close()
	return must(records.Store.Run(s.T.Context(), s.Runs("j")[0].ID)).Pairs[0]
}

func TestAcceptedRowsAreNotWritten(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		engine   dialecttest.Engine
		settings string
		accepted int64
	}{
		{dialecttest.Postgres, "incremental: true", 3},
		{dialecttest.Postgres, "keys_only: true", 2},
		{dialecttest.MariaDB, "incremental: {column: id}", 3},
		{dialecttest.MySQL, "strategy: scan, min_rows: 3", 3},
		{dialecttest.SQLite, "rules: {id: {mask: true}}", 3},
	} {
		t.Run(string(c.engine), func(t *testing.T) {
			t.Parallel()
			s, db := recordertest.New(t), dialecttest.New(t, c.engine)
			db.Exec("create table a (id int not null primary key, note text)",
				"create table b (id int not null primary key, note text)",
				"insert into a values (1, 'private'), (2, 'x'), (3, 'x')",
				"insert into b values (1, 'y'), (3, 'x'), (4, 'x')")
			s.Configure(fmt.Sprintf(`jobs: {j: {source: "%s", target: "%s", settle: 0s, %s,
  write: {update: %t, delete: true, max_deletes: 100%%}}}`, db.Table("a"), db.Table("b"), c.settings, c.accepted == 3))
			if pair := lastPair(s, true); pair.Error != "" {
				t.Fatal(pair.Error)
			}
			s.Accept(accept.Request{})
			// The second run of an incremental job must carry the accepted keys forward.
			for id := 5; id <= 6; id++ {
				db.Exec(fmt.Sprintf("insert into a values (%d, 'x')", id))
				pair := lastPair(s, false)
				if pair.Counts.Accepted != c.accepted || pair.Writes != (reconcile.Writes{Inserted: 1}) ||
					pair.Remaining != 0 {
					t.Errorf("got %+v", pair.Summary)
				}
			}
			got := db.Rows("select * from b order by id")
			if !slices.Equal(got, []string{"1|y", "3|x", "4|x", "5|x", "6|x"}) {
				t.Errorf("the target has %q", got)
			}
			if bytes.Contains(must(os.ReadFile(filepath.Join(s.StateDir(), "history.db"))), []byte("private")) {
				t.Error("the history holds a value")
			}
		})
	}
}

func TestAcceptedKeysOfAFileAreNotAppended(t *testing.T) {
	t.Parallel()
	s := recordertest.New(t)
	write := func(text string) { _ = os.WriteFile(filepath.Join(filepath.Dir(s.File), "a.csv"), []byte(text), 0o600) }
	write("id,note\n1,x\n2,y\n3,z\n")
	s.Configure(`jobs: {j: {source: a.csv, target: db#c, settle: 0s, keys_only: true, write: {}}}`)
	s.Run("j", true)
	s.Accept(accept.Request{})
	write("id,note\n1,x\n2,y\n3,z\n4,z\n")
	s.Run("j", false)
	if got := s.DB.Rows("select id from c order by id"); !slices.Equal(got, []string{"1", "2", "4"}) {
		t.Errorf("the target has %q", got)
	}
}

func TestAKeyInTheClearRevealsNoMaskedOne(t *testing.T) {
	t.Parallel()
	s := recordertest.New(t)
	s.Configure(`jobs:
  j: {source: db#a, target: db#c, settle: 0s, rules: {id: {mask: true}}}
  clear: {source: db#a, target: db#c, settle: 0s}`)
	records, ids := s.Open(), map[string]bool{}
	defer records.Close()
	for name, j := range records.Config.Jobs {
		s.Run(name, false)
		for _, a := range must(accept.Differences(t.Context(), records, j, accept.Request{Reason: "known"})).Accepted {
			ids[a.ID] = true
		}
	}
	if len(ids) != 4 {
		t.Errorf("two keys of two tables have the IDs %v", ids)
	}
}

func TestAnotherCopyOfAnAcceptedRowIsDrift(t *testing.T) {
	t.Parallel()
	s := recordertest.New(t)
	s.DB.Exec("create table x (v)", "create table y (v)", "insert into x values (1), (1), (2)")
	s.Configure(`jobs: {j: {source: db#x, target: db#y, settle: 0s}}`)
	s.Run("j", false)
	if keys := s.Accept(accept.Request{}); keys != 2 {
		t.Errorf("accepted %d keys", keys)
	}
	s.DB.Exec("insert into x values (1)")
	if counts := lastPair(s, false).Counts; counts.Accepted != 1 || counts.Missing != 3 {
		t.Errorf("got %+v", counts)
	}
}

func TestAcceptanceResolvesAnAlertUntilItExpires(t *testing.T) {
	t.Parallel()
	s := recordertest.New(t)
	synctest.Test(t, func(t *testing.T) {
		s.T = t
		s.Configure(`jobs: {j: {source: db#a, target: db#c, settle: 0s, alert: {}}}`)
		first := lastPair(s, false)
		s.ExpectEvent(alert.Drift)
		time.Sleep(time.Hour)
		s.DB.Exec("delete from c where id = 1")
		second := lastPair(s, false)
		if first.New != nil || *second.New != 1 || !second.DriftedSince.Equal(first.DriftedSince) {
			t.Errorf("got %+v, then %+v", first.Trend, second.Trend)
		}
		s.Accept(accept.Request{Until: "2h"})
		if pair := lastPair(s, false); pair.Label() != "accepted" || !pair.DriftedSince.IsZero() {
			t.Errorf("got %+v", pair.Summary)
		}
		s.ExpectEvent(alert.Resolved)
		time.Sleep(2 * time.Hour)
		s.Run("j", false)
		s.ExpectEvent(alert.Drift)
	})
}

func TestMoreDifferencesThanAreRemembered(t *testing.T) {
	t.Parallel()
	s := recordertest.New(t)
	s.DB.Exec(`with recursive n(i) as (select 10 union all select i + 1 from n where i < 10020)
		insert into a select i, '' from n`)
	s.Configure(`jobs: {j: {source: db#a, target: db#b, settle: 0s}}`)
	s.Run("j", false)
	s.DB.Exec("insert into a values (20000, '')")
	if pair := lastPair(s, false); *pair.New != 1 || !pair.NewIsMinimum {
		t.Errorf("got %d, %+v", *pair.New, pair.Trend)
	}
}
