package dialects_test

import (
	"fmt"
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
)

// The tests in this file make a real server give the answers that are documented for one that is only compatible.

// rewriting returns a URL through which some SQL is replaced, on its way to the server, by text that is no longer.
func rewriting(t *testing.T, db *dialecttest.DB, old, replacement string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	relay := func(client net.Conn) {
		defer client.Close()
		server, err := net.Dial("tcp", db.Addr())
		if err != nil {
			return
		}
		defer server.Close()
		go func() { _, _ = io.Copy(client, server) }()
		for buffer := make([]byte, 1<<16); err == nil; {
			var n int
			n, err = client.Read(buffer)
			_, _ = io.WriteString(server,
				strings.ReplaceAll(string(buffer[:n]), old, fmt.Sprintf("%*s", len(old), replacement)))
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return db.Via(listener.Addr().String()) + "?sslmode=disable"
}

func TestAClusterThatRefusesNamedLocks(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.MariaDB)
	db.Exec(`CREATE FUNCTION refuse(name text, seconds int) RETURNS int DETERMINISTIC BEGIN
		SIGNAL SQLSTATE 'HY000' SET MYSQL_ERRNO = 1105,
			MESSAGE_TEXT = 'Percona-XtraDB-Cluster prohibits use of GET_LOCK with pxc_strict_mode = ENFORCING';
		RETURN 0; END`)
	url, from := rewriting(t, db, "GET_LOCK", "refuse"), table{columns: id + "v int", rows: "(1,1),(2,2)"}.create(db)
	for columns, want := range map[string]string{
		id + "v int":              "repaired: 1 inserted, 1 updated",
		"id int, v int, key (id)": "error: only a unique index on the key",
	} {
		to := table{columns: columns, rows: "(1,0)"}.create(db)
		pair := reconcile.Pair{Source: input(t, url, from), Target: input(t, url, to), Write: mirror(t)}
		wantWritten(t, run(t, pair, reconcile.Tuning{}), want)
	}
}

func TestAServerWithoutReadOnlySessions(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.MariaDB)
	url := rewriting(t, db, "SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY",
		"SIGNAL SQLSTATE '42000' SET MYSQL_ERRNO = 1235")
	from := table{columns: id + "v int", rows: "(1,1),(2,2)"}.create(db)
	pair := reconcile.Pair{Source: input(t, url, from), Target: input(t, url, "copy"), Write: mirror(t)}
	wantWritten(t, run(t, pair, reconcile.Tuning{}), "repaired: 2 inserted")
}

// wantAuroraLag gives a standby the functions of an Aurora reader.
func wantAuroraLag(t *testing.T, primary, standby *dialecttest.DB) {
	primary.Exec(`CREATE FUNCTION aurora_db_instance_identifier() RETURNS text LANGUAGE sql AS $$ SELECT 'b' $$;
		CREATE FUNCTION aurora_replica_status() RETURNS TABLE (server_id text, replica_lag_in_msec float8)
		LANGUAGE sql AS $$ VALUES ('a', 99000::float8), ('b', 7000) $$`)
	eventually(t, "the standby has the functions", func() bool {
		return standby.SQL.Get(new(string), "SELECT aurora_db_instance_identifier()") == nil
	})
	pair := driftedPair(t, standby.URL, primary.URL)
	if got := explain(t, pair).Replication; len(got) != 1 || got[0].FollowsOther {
		t.Errorf("got %+v, want a standby that has no position to wait for", got)
	}
	pair.Source.Dataset = connect(t, reconcile.Connection{URL: standby.URL, MaxLag: time.Second}).Table("", "s")
	wantRefusal(t, primary, run(t, pair, reconcile.Tuning{}), "7s behind")
}
