package daemon

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"runtime"
	"strconv"
	"testing"
	"time"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile/daemon/internal/scheduler"
)

// footprint is what a leak would make grow.
type footprint struct{ goroutines, files, connections, heapKiB int }

// TestSoak makes RECONCILE_SOAK_RUNS runs, of a job that appends across engines
// and one that audits, with alerts, scrapes, page loads and reloads. Between
// stages it restarts a database under further runs.
func TestSoak(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("open files are counted in /proc")
	}
	runs := must(strconv.Atoi(cmp.Or(os.Getenv("RECONCILE_SOAK_RUNS"), "60")))
	servers := []*dialecttest.Server{
		dialecttest.Start(t, dialecttest.Postgres),
		dialecttest.Start(t, dialecttest.MariaDB),
	}
	source, target := servers[0].New(t), servers[1].New(t)
	source.Exec(
		"create table t (id int primary key, note text)",
		"insert into t select i, 'row ' || i from generate_series(1, 2000) i",
	)
	target.Exec("create table t (id int primary key, note text)")
	s := newSite(t)
	s.Configure(fmt.Sprintf(`
retention: 10s
action_token: act
jobs:
  audit: {schedule: "@yearly", source: "%[1]s", target: "%[2]s", settle: 0s, alert: {}}
  append: {schedule: "@yearly", source: "%[1]s", target: "%[2]s", settle: 0s,
    write: {if_exists: append}, alert: {}, heartbeat: HOOK}`,
		source.Table("t"), target.Table("t")))

	// The test asks for each run, as no schedule goes faster than once a second.
	d, verdicts := s.start(), map[string]int{}
	fire := func(name string) {
		d.get("/api/jobs/"+name+"/run", func(r *http.Request) {
			r.Method = http.MethodPost
			r.SetBasicAuth("", "act")
		})
		status := scheduler.JobStatus{State: "queued"}
		for ; status.Busy(); time.Sleep(5 * time.Millisecond) {
			_, body := d.get("/api/jobs/" + name)
			if err := json.Unmarshal([]byte(body), &status); err != nil {
				t.Fatal(err)
			}
		}
		verdicts[status.State]++
		d.logs.TakeAll() // They would count as the daemon's memory.
	}
	measure := func() (f footprint) {
		time.Sleep(300 * time.Millisecond)
		runtime.GC()
		runtime.GC() // The second empties the pools.
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		postgres := source.Rows("select count(*) from pg_stat_activity where backend_type = 'client backend'")
		mariadb := target.Rows("select count(*) from information_schema.processlist")
		return footprint{
			runtime.NumGoroutine(), len(must(os.ReadDir("/proc/self/fd"))),
			must(strconv.Atoi(postgres[0])) + must(strconv.Atoi(mariadb[0])), int(memory.HeapAlloc >> 10),
		}
	}

	stages := min(10, max(runs/30, 2))
	var footprints []footprint
	for stage := range stages {
		server := servers[stage%2]
		restarted := make(chan error, 1)
		go func() {
			time.Sleep(time.Duration(stage) * 10 * time.Millisecond)
			server.Stop()
			restarted <- server.Restart()
		}()
		for len(restarted) == 0 {
			fire("append")
			time.Sleep(20 * time.Millisecond)
		}
		if err := <-restarted; err != nil {
			t.Fatal(err)
		}
		d.reload()
		for range runs / stages / 2 {
			target.Exec("delete from t where id between 1000 and 1004")
			fire("audit")
			fire("append")
			d.get("/metrics")
			d.get("/")
		}
		footprints = append(footprints, measure())
		t.Logf("%+v after %v", footprints[stage], verdicts)
	}

	if verdicts["drift"] < runs/2-stages || verdicts["repaired"] < runs/2-stages ||
		target.Rows("select count(*) from t")[0] != "2000" {
		t.Errorf("the runs did not do their work: %v", verdicts)
	}
	// The slack is for the test's own pools. On a busy machine, what the last run has closed may take a while to go.
	first, last := footprints[0], footprints[stages-1]
	for start := time.Now(); last.goroutines > first.goroutines+3 || last.files > first.files+3 ||
		last.connections > first.connections+3 || last.heapKiB > first.heapKiB+2048; last = measure() {
		if time.Since(start) > 20*time.Second {
			t.Fatalf("grew from %+v to %+v", first, last)
		}
	}
}
