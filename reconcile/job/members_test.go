package job_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/dialects"
	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/job"
)

const tenants = 5

// makeTenants creates databases that are named after db, and an account of its name that may have two connections.
func makeTenants(t *testing.T, db *dialecttest.DB) {
	if db.Engine == dialecttest.Postgres {
		db.Exec("create user " + db.Name + " password 'x' connection limit 2")
	} else {
		db.Exec("create user "+db.Name+" identified by 'x' with max_user_connections 2",
			"grant all on `"+db.Name+"%`.* to "+db.Name)
	}
	t.Cleanup(func() { db.Exec("drop user " + db.Name) })
	server := &dialecttest.Server{Engine: db.Engine, URL: db.URL}
	for i := range tenants {
		name := fmt.Sprint(db.Name, "_", i)
		db.Exec("create database " + name)
		t.Cleanup(func() { db.Exec("drop database " + name) })
		tenant := server.Open(t, name)
		tenant.Exec("create table a (id int primary key)", "create table b (id int primary key)",
			fmt.Sprintf("insert into a values (%d)", i))
		if db.Engine == dialecttest.Postgres {
			tenant.Exec("grant all on a, b to " + db.Name)
		}
	}
}

// The server refuses the account a third connection, so members that kept theirs open would fail.
func TestMembersKeepWithinMaxConnections(t *testing.T) {
	t.Parallel()
	servers := []dialecttest.Engine{dialecttest.Postgres, dialecttest.MariaDB, dialecttest.MySQL}
	dialecttest.Each(t, servers, func(t *testing.T, db *dialecttest.DB) {
		makeTenants(t, db)
		file := filepath.Join(t.TempDir(), "reconcile.yaml")
		text := fmt.Sprintf(`
connections: {tenant: {url: %q, max_connections: 2}}
jobs:
  j: {for_each: {db: {from: tenant, databases: %s_*}},
    source: "tenant#a", target: "tenant#b", settle: 10ms, write: {}}`,
			strings.Replace(db.As(db.Name, "x"), db.Addr()+"/"+db.Name, db.Addr()+"/{{db}}", 1), db.Name)
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		cfg, err := config.Load(file)
		if err != nil {
			t.Fatal(err)
		}
		runner := &job.Runner{Config: cfg, OpenDatabase: dialects.OpenDatabase}
		for _, want := range []reconcile.Status{reconcile.StatusRepaired, reconcile.StatusEqual} {
			result := runner.Run(t.Context(), cfg.Jobs["j"], job.Options{Aside: true})
			result.Close()
			if len(result.Pairs) != tenants {
				t.Errorf("got %d pairs", len(result.Pairs))
			}
			for _, pair := range result.Pairs {
				if pair.Status != want {
					t.Errorf("%s is %s, not %s: %s", pair.Name, pair.Status, want, pair.Error)
				}
			}
		}
	})
}
