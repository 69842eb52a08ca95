package postgres_test

import (
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/dialects/postgres"
	"github.com/reconcile/reconcile/dialects/sqltable"
)

func TestAddressesThatPsqlTakes(t *testing.T) {
	t.Parallel()
	certificate, key := dialecttest.Certificate(t)
	dir := filepath.Dir(certificate)
	rules := filepath.Join(dir, "hba")
	const withoutTLS = "local all all trust\nhostnossl all all 127.0.0.1/32 trust\n"
	if err := os.WriteFile(rules, []byte(withoutTLS), 0o644); err != nil {
		t.Fatal(err)
	}
	server := dialecttest.Start(t, dialecttest.Postgres, "--ssl=on", "--ssl_cert_file="+certificate,
		"--ssl_key_file="+key, "--hba_file="+rules, "--unix_socket_directories="+dir)
	own, shared := server.Open(t, "postgres"), dialecttest.New(t, dialecttest.Postgres)
	_, port, _ := net.SplitHostPort(own.Addr())
	_, sharedPort, _ := net.SplitHostPort(shared.Addr())
	const serving = "SELECT current_setting('port')"
	for hosts, want := range map[string]string{
		own.Addr() + "/postgres":                                                  port,
		own.Addr() + "/postgres?sslcompression=0&gsslib=gssapi":                   port,
		own.Addr() + "/postgres?keepalives_idle=30&keepalives_count=3":            port,
		url.QueryEscape(dir) + ":" + port + "/postgres":                           port,
		url.QueryEscape(dir+"/none") + "," + shared.Addr() + "/postgres":          sharedPort,
		own.Addr() + "," + shared.Addr() + "?target_session_attrs=prefer-standby": port,
	} {
		dialecttest.WantRows(t, dialecttest.Open(t, postgres.Open, "postgres://postgres@"+hosts).Query(serving), want)
	}
	strict := dialecttest.Open(t, postgres.Open, "postgres://postgres@"+own.Addr()+"/?sslmode=require")
	_, err := strict.Tables(t.Context(), "")
	if err == nil || !strings.Contains(err.Error(), "pg_hba.conf") {
		t.Errorf("with sslmode=require: got %v", err)
	}

	// The first host lacks the database, which the second has.
	lacking := dialecttest.Open(t, postgres.Open, strings.Replace(shared.URL, "@", "@"+own.Addr()+",", 1))
	if _, err := lacking.Tables(t.Context(), ""); err == nil || !strings.Contains(err.Error(), "does not exist") {
		t.Errorf("after a host that refuses: got %v", err)
	}

	// Each session stays open while the next is made, so that each is a new connection.
	db := dialecttest.Open(t, postgres.Open,
		"postgres://postgres@"+own.Addr()+","+shared.Addr()+"/postgres?load_balance_hosts=random")
	ports := map[string]bool{}
	var connect func(more int) error
	connect = func(more int) error {
		return db.Session(t.Context(), false, func(s *sqltable.Session) error {
			var found []string
			if err := s.Select(t.Context(), &found, serving); err != nil || more == 0 {
				return err
			}
			ports[found[0]] = true
			return connect(more - 1)
		})
	}
	if err := connect(10); err != nil || len(ports) != 1 {
		t.Errorf("one run was served by %v: %v", ports, err)
	}
}
