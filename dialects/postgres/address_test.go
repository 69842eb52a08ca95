package postgres_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/dialects/postgres"
)

func setServices(t *testing.T, text string) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "services")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PGSERVICEFILE", path)
}

func TestURLBeatsServiceBeatsEnvironment(t *testing.T) {
	inURL, inService := dialecttest.New(t, dialecttest.Postgres), dialecttest.New(t, dialecttest.Postgres)
	host, port, _ := net.SplitHostPort(inURL.Addr())
	setServices(t, fmt.Sprintf("[full]\nhost=%s\nport=%s\nuser=postgres\ndbname=%s\n", host, port, inService.Name)+
		"\n[bare]\n# Only a user.\nuser=postgres\n")
	for name, setting := range map[string]string{
		"PGSERVICE": "full", "PGHOST": host, "PGPORT": port, "PGDATABASE": "template1", "PGGSSENCMODE": "disable",
	} {
		t.Setenv(name, setting)
	}
	environment := os.Environ()
	server := "postgres://postgres@" + inURL.Addr() + "/"
	for url, want := range map[string]string{
		server + inURL.Name:                           inURL.Name,
		server + inURL.Name + "?service=full":         inURL.Name,
		server + "other?dbname=" + inURL.Name:         inURL.Name,
		server + "other?database=" + inURL.Name:       inURL.Name,
		server + "?dbname=other&dbname=" + inURL.Name: inURL.Name,
		"postgres:///" + inURL.Name:                   inURL.Name,
		"postgres://":                                 inService.Name,
		"postgres://?service=bare":                    "template1",
	} {
		db := dialecttest.Open(t, postgres.Open, url)
		dialecttest.WantRows(t, db.Query("SELECT current_database()"), want)
		if db.String() != server+want {
			t.Errorf("%s is shown as %s, want %s", url, db, server+want)
		}
	}
	if !slices.Equal(os.Environ(), environment) {
		t.Error("the environment was changed")
	}
}

// Opening a database does not connect to it.
func TestAddressNamesTheServer(t *testing.T) {
	setServices(t, "[named]\nhost=s.invalid\n[numbered]\nhost=s.invalid\nhostaddr=127.0.0.3\nport=7\n")
	t.Setenv("PGHOSTADDR", "127.0.0.2")
	for _, name := range []string{"PGSERVICE", "PGHOST", "PGPORT", "PGUSER", "PGDATABASE"} {
		t.Setenv(name, "")
	}
	for _, c := range [][2]string{
		{"postgres://u@a.invalid/d", "postgres://u@a.invalid/d"},
		{"postgres://u@a.invalid", "postgres://u@a.invalid/u"},
		{"postgresql://u:pw@[::1]:6/d", "postgresql://u@[::1]:6/d"},
		{"postgres:///d", "postgres://127.0.0.2/d"},
		{"postgres:///d?service=named", "postgres://s.invalid/d"},
		{"postgres:///d?service=numbered", "postgres://127.0.0.3:7/d"},
		{"postgres://a.invalid/d?service=numbered", "postgres://a.invalid:7/d"},
		{"postgres://a.invalid/d?hostaddr=127.0.0.4", "postgres://127.0.0.4/d"},
		{"postgres://u@a.invalid:1/d?host=b.invalid&port=2&user=v", "postgres://v@b.invalid:2/d"},
		{"postgres://u@a.invalid/d?host=/run/pg", "postgres://u@/d?host=/run/pg&port=5432"},
		{"postgres://a.invalid:1,b.invalid:2/d", "postgres://a.invalid:1,b.invalid:2/d"},
		{"postgres:///d?host=a.invalid,b.invalid&port=3", "postgres://a.invalid:3,b.invalid:3/d"},
	} {
		shown := dialecttest.Open(t, postgres.Open, c[0]).String()
		if shown != c[1] {
			t.Errorf("%s is shown as %s, want %s", c[0], shown, c[1])
		}
	}
}
