package dialects_test

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/dialects"
	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/compose"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/job"
)

// replicaPair is a table t on a leader and on a follower.
type replicaPair struct {
	role             string
	leader, follower *dialecttest.DB
	// pause and resume are run on the follower.
	pause, resume string
	// link carries the replication.
	link *dialecttest.Proxy
}

const replicatedTable = "CREATE TABLE t (id int primary key, v int)"

func startStandby(t *testing.T) replicaPair {
	server := dialecttest.Start(t, dialecttest.Postgres)
	leader := server.New(t)
	leader.Exec(replicatedTable)
	link := dialecttest.NewProxy(t, leader.Addr())
	standby := server.Standby(t, "--primary_conninfo="+leader.Via(link.Addr()))
	return replicaPair{
		role: "standby", leader: leader, follower: standby.Open(t, leader.Name), link: link,
		pause: "SELECT pg_wal_replay_pause()", resume: "SELECT pg_wal_replay_resume()",
	}
}

func startSubscriber(t *testing.T) replicaPair {
	leader := dialecttest.Start(t, dialecttest.Postgres, "--wal_level=logical").New(t)
	follower := dialecttest.Start(t, dialecttest.Postgres, "--wal_retrieve_retry_interval=100").New(t)
	leader.Exec(replicatedTable, "CREATE PUBLICATION everything FOR TABLE t")
	link := dialecttest.NewProxy(t, leader.Addr())
	follower.Exec(replicatedTable,
		"CREATE SUBSCRIPTION copy CONNECTION '"+leader.Via(link.Addr())+"' PUBLICATION everything")
	t.Cleanup(func() { follower.Exec("DROP SUBSCRIPTION copy") })
	return replicaPair{
		role: "subscriber", leader: leader, follower: follower, link: link,
		pause: "ALTER SUBSCRIPTION copy DISABLE", resume: "ALTER SUBSCRIPTION copy ENABLE",
	}
}

// replicaWord is what a server of MySQL's dialect calls a replica in its statements.
func replicaWord(db *dialecttest.DB) string {
	if db.Before(dialecttest.MySQL, 8) {
		return "SLAVE"
	}
	return "REPLICA"
}

// follow starts a replica of a private MySQL or MariaDB server, which it reaches at an address, and returns its copy
// of the database.
func follow(t *testing.T, leader *dialecttest.DB, address string) *dialecttest.DB {
	server := dialecttest.Start(t, leader.Engine, "--server-id=2")
	host, port, _ := net.SplitHostPort(address)
	change := "CHANGE MASTER TO master_host = '%s', master_port = %s, master_user = 'root'"
	if leader.Engine == dialecttest.MySQL && !leader.Before(dialecttest.MySQL, 8) {
		change = "CHANGE REPLICATION SOURCE TO source_host = '%s', source_port = %s, source_user = 'root'"
	}
	server.Admin.MustExec(fmt.Sprintf(change, host, port) + "; START " + replicaWord(leader))
	return server.Open(t, leader.Name)
}

func startReplica(t *testing.T, engine dialecttest.Engine) replicaPair {
	leader := dialecttest.Start(t, engine, "--log-bin=binlog", "--server-id=1").New(t)
	leader.Exec(replicatedTable)
	link := dialecttest.NewProxy(t, leader.Addr())
	follower := follow(t, leader, link.Addr())
	eventually(t, "the replica has the table", func() bool {
		return follower.SQL.Get(new(int), "SELECT count(*) FROM t") == nil
	})
	thread := replicaWord(leader) + " SQL_THREAD"
	return replicaPair{
		role: "replica", leader: leader, follower: follower, pause: "STOP " + thread, resume: "START " + thread,
		link: link,
	}
}

func TestReplication(t *testing.T) {
	t.Parallel()
	for name, start := range map[string]func(*testing.T) replicaPair{
		"standby":    startStandby,
		"subscriber": startSubscriber,
		"mariadb":    func(t *testing.T) replicaPair { return startReplica(t, dialecttest.MariaDB) },
		"mysql":      func(t *testing.T) replicaPair { return startReplica(t, dialecttest.MySQL) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := start(t)
			r.leader.Exec("INSERT INTO t VALUES (1,1),(2,2),(3,3)")
			r.awaitSame(t)
			r.checkLagIsNotDrift(t)
			r.checkMembers(t)
			r.checkBehindSourceIsRefused(t)
			r.checkWrites(t)
			r.checkMovingRowIsNotWritten(t)
			r.checkLeastGrants(t)
			r.checkUnderLoad(t)
			r.checkOtherTables(t)
		})
	}
}

func (r replicaPair) awaitSame(t *testing.T) {
	t.Helper()
	eventually(t, "the follower catches up", func() bool {
		return contents(r.follower, "t") == contents(r.leader,
			"t")
	})
}

// fallBehind stops the follower, and then writes to the leader.
func (r replicaPair) fallBehind(t *testing.T, write string) {
	t.Helper()
	r.follower.Exec(r.pause)
	switch r.role {
	case "standby":
		eventually(t, "replay pauses", func() bool {
			if r.follower.Before(dialecttest.Postgres, 14) {
				return r.follower.Rows("SELECT pg_is_wal_replay_paused()")[0] == "true"
			}
			return r.follower.Rows("SELECT pg_get_wal_replay_pause_state()")[0] == "paused"
		})
	case "subscriber":
		eventually(t, "the worker ends", func() bool {
			return r.follower.Rows("SELECT count(pid) FROM pg_stat_subscription")[0] == "0"
		})
	}
	r.leader.Exec(write)
	if r.role == "standby" { // It knows that it is behind only once it has heard of the write.
		written := r.leader.Rows("SELECT pg_current_wal_flush_lsn()")[0]
		eventually(t, "the standby receives the write", func() bool {
			return r.follower.Rows("SELECT pg_last_wal_receive_lsn() >= $1", written)[0] == "true"
		})
	}
}

// whileCatchingUp runs a pair, and lets the follower go on only once the first reading is over.
func (r replicaPair) whileCatchingUp(t *testing.T, pair reconcile.Pair) *reconcile.PairResult {
	t.Helper()
	var meter reconcile.Meter
	wait := background(t.Context(), t, pair, reconcile.Tuning{Meter: &meter})
	eventually(t, "the first reading ends", func() bool { return meter.Read().Phase == "settling" })
	r.follower.Exec(r.resume)
	return wait()
}

func (r replicaPair) checkLagIsNotDrift(t *testing.T) {
	r.fallBehind(t, "UPDATE t SET v = 10 WHERE id = 1; DELETE FROM t WHERE id = 2; INSERT INTO t VALUES (4,4)")
	impatient := pairOf(t, r.leader, "t", r.follower, "t", nil)
	impatient.Target.Dataset = connect(t, reconcile.Connection{URL: r.follower.URL, MaxLag: time.Second}).Table("", "t")
	wantWritten(t, run(t, impatient, reconcile.Tuning{}), "error: max_lag")

	result := r.whileCatchingUp(t, pairOf(t, r.leader, "t", r.follower, "t", nil))
	sharded := run(t, asSecondSource(t, pairOf(t, r.leader, "t", r.follower, "t", nil)), reconcile.Tuning{})
	if !slices.Equal(sharded.Replication, result.Replication) {
		t.Errorf("with the leader among several sources: %+v", sharded.Replication)
	}
	want := reconcile.Replication{Side: "target", Role: r.role, FollowsOther: true}
	if got := outcome(t, result); got != "3 equal" || len(result.Replication) != 1 || result.Replication[0] != want {
		t.Errorf("%s, with %+v", got, result.Replication)
	}
}

// checkMembers has one member of a job wait for its replica, beside one whose copy nothing replicates to.
func (r replicaPair) checkMembers(t *testing.T) {
	copied := dialecttest.New(t, dialecttest.SQLite)
	copied.Exec(replicatedTable, "INSERT INTO t VALUES (1,10),(3,3),(4,4)")
	connections := map[string]config.Connection{}
	for name, url := range map[string]string{"leader": r.leader.URL, "follower": r.follower.URL, "copy": copied.URL} {
		connections[name] = config.Connection{URL: config.Secret(url), MaxConnections: 2}
	}
	runner := job.Runner{Config: &config.Config{Connections: connections}, OpenDatabase: dialects.OpenDatabase}
	members := &config.Job{
		ForEach: map[string]config.Values{"c": {List: []string{"follower", "copy"}}},
		Source:  config.Dataset{From: "leader#t"}, Target: config.Dataset{From: "{{c}}#t"},
	}
	r.fallBehind(t, "UPDATE t SET v = 30 WHERE id = 3")
	var meter reconcile.Meter
	done := make(chan *reconcile.Result, 1)
	go func() { done <- runner.Run(t.Context(), members, job.Options{Meter: &meter}) }()
	eventually(t, "the first reading ends", func() bool { return meter.Read().Phase == "settling" })
	r.follower.Exec(r.resume)
	result := <-done
	defer result.Close()
	follower, other := result.Pairs[0], result.Pairs[1]
	if outcome(t, follower) != "3 equal" || len(follower.Replication) != 1 ||
		outcome(t, other) != "2 equal, changed [3]" {
		t.Errorf("the follower: %s; the copy: %s", outcome(t, follower), outcome(t, other))
	}
	r.leader.Exec("UPDATE t SET v = 3 WHERE id = 3")
	r.awaitSame(t)
}

// asSecondSource puts an empty table before a pair's source.
func asSecondSource(t *testing.T, pair reconcile.Pair) reconcile.Pair {
	empty := dialecttest.New(t, dialecttest.SQLite)
	empty.Exec(replicatedTable)
	shards := []compose.Shard{
		{Dataset: input(t, empty.URL, "t").Dataset, MinRows: new(int64)}, {Dataset: pair.Source.Dataset},
	}
	pair.Source.Dataset = compose.Union("sources", shards, compose.Target{})
	return pair
}

func (r replicaPair) checkBehindSourceIsRefused(t *testing.T) {
	r.fallBehind(t, "INSERT INTO t VALUES (5,5)")
	time.Sleep(600 * time.Millisecond) // A standby that is less far behind counts as current.
	copied := dialecttest.New(t, dialecttest.SQLite)
	copied.Exec(replicatedTable, "INSERT INTO t VALUES (1,10),(3,3),(4,4),(5,5)")
	result := run(t, pairOf(t, r.follower, "t", copied, "t", mirror(t)), reconcile.Tuning{})
	wantWritten(t, result, "error: need a source that is up to date")
	result = run(t, asSecondSource(t, pairOf(t, r.follower, "t", copied, "t", mirror(t))), reconcile.Tuning{})
	wantWritten(t, result, "error: need a source that is up to date")
	wantContents(t, copied, "t", contents(r.leader, "t"))

	// The leader as the target is waited for, so its new row is not deleted.
	wantWritten(t, r.whileCatchingUp(t, pairOf(t, r.follower, "t", r.leader, "t", mirror(t))), "equal")
}

func (r replicaPair) checkWrites(t *testing.T) {
	refused := run(t, pairOf(t, r.leader, "t", r.follower, "t", mirror(t)), reconcile.Tuning{})
	if refused.Err == nil || !strings.Contains(refused.Error, "it is a "+r.role) {
		t.Fatal(written(refused))
	}
	if r.role == "standby" {
		return
	}
	r.follower.Exec("DELETE FROM t WHERE id = 1; UPDATE t SET v = 0 WHERE id = 3")
	r.fallBehind(t, "INSERT INTO t VALUES (6,6)")
	pair := pairOf(t, r.leader, "t", r.follower, "t", mirror(t))
	pair.Write.ToReplica = true
	wantWritten(t, r.whileCatchingUp(t, pair), "repaired: 1 inserted, 1 updated")
	r.leader.Exec("UPDATE t SET v = v + 1")
	r.awaitSame(t)
}

// checkLeastGrants compares through an account that may only read the follower's table.
func (r replicaPair) checkLeastGrants(t *testing.T) {
	if r.role == "standby" {
		return // No account can be made there.
	}
	pair := pairOf(t, r.leader, "t", r.follower, "t", nil)
	pair.Target = input(t, reader(t, r.follower, "GRANT SELECT ON t TO {u}"), "t")
	result := run(t, pair, reconcile.Tuning{})
	want := map[dialecttest.Engine]string{
		dialecttest.Postgres: "equal [{target subscriber true}] false",
		dialecttest.MariaDB:  "equal [{target replica false}] true",
		dialecttest.MySQL:    "equal [] false",
	}[r.follower.Engine]
	namesGrant := strings.Contains(strings.Join(result.Warnings, " "), "GRANT REPLICA MONITOR")
	if got := fmt.Sprintf("%s %v %t", result.Status, result.Replication, namesGrant); got != want {
		t.Errorf("got %s %s, want %s", got, result.Error, want)
	}
}

// checkMovingRowIsNotWritten changes a row that the follower lacks, after the comparison has found that.
func (r replicaPair) checkMovingRowIsNotWritten(t *testing.T) {
	if r.role != "subscriber" {
		return // Only a subscriber goes on after an update of a row that it lacks.
	}
	r.follower.Exec("DELETE FROM t WHERE id = 1")
	pair := pairOf(t, r.leader, "t", r.follower, "t", mirror(t))
	pair.Write.ToReplica = true
	pair.Target.Dataset = changesOnWriter{pair.Target.Dataset.(*sqltable.Table), func() {
		r.leader.Exec("UPDATE t SET v = v + 1 WHERE id = 1")
	}}
	wantWritten(t, run(t, pair, reconcile.Tuning{}), "drift: 1 rejected")
	r.leader.Exec("DELETE FROM t WHERE id = 1")
	r.awaitSame(t)
}

// changesOnWriter is a target that makes a change between the comparison and the writes.
type changesOnWriter struct {
	*sqltable.Table
	change func()
}

func (c changesOnWriter) Writer(ctx context.Context, plan dataset.WritePlan) (dataset.Writer, error) {
	c.change()
	return c.Table.Writer(ctx, plan)
}

// checkOtherTables stops a subscription, which must not fail a table that is not part of it.
func (r replicaPair) checkOtherTables(t *testing.T) {
	if r.role != "subscriber" {
		return
	}
	r.follower.Exec("CREATE TABLE own (id int primary key)")
	r.fallBehind(t, "CREATE TABLE own (id int primary key)")
	pair := pairOf(t, r.leader, "own", r.follower, "own", mirror(t))
	pair.Target.Dataset = connect(t, reconcile.Connection{URL: r.follower.URL, MaxLag: time.Second}).Table("", "own")
	wantWritten(t, run(t, pair, reconcile.Tuning{}), "equal")
}
