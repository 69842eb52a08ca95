package dialects_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects"
	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
)

// wantNoSecret uses a URL, and checks that neither its address nor an error shows the secret "hunter2".
func wantNoSecret(t *testing.T, url string) {
	t.Helper()
	db, err := dialects.OpenDatabase(reconcile.Connection{URL: url})
	shown := fmt.Sprint(err)
	if err == nil {
		defer db.Close()
		_, err = db.Tables(t.Context(), "")
		shown = fmt.Sprint(db, err)
	}
	if strings.Contains(shown, "hunter2") {
		t.Errorf("%s shows its secret: %s", url, shown)
	}
}

func TestOptionsShowNoSecret(t *testing.T) {
	t.Parallel()
	options := strings.Fields(`password Password pwd passwd pass sslpassword token accessToken key unknown stall_timeout
		sslmode tls timeout loc parseTime strict charset collation serverPubKey time_zone sql_mode maxAllowedPacket
		options connect_timeout target_session_attrs work_mem sslsni _pragma _txlock vfs cache`)
	engines := []dialecttest.Engine{dialecttest.Postgres, dialecttest.MariaDB, dialecttest.MySQL, dialecttest.SQLite}
	dialecttest.Each(t, engines, func(t *testing.T, db *dialecttest.DB) {
		base, _, _ := strings.Cut(db.URL, "?")
		for _, option := range options {
			wantNoSecret(t, base+"?"+option+"=hunter2")
			wantNoSecret(t, base+"?"+option+"=a%20b%20hunter2'")
		}
		for _, tail := range []string{
			"&password=hunter2", ";password=hunter2", " password=hunter2", "?a=b;password=hunter2", "?password:hunter2",
			"?password%3Dhunter2", "?password=a&hunter2", "?password=a&hunter2=b", "?password=%hunter2", "?hunter2",
			"?sslmode=require?password=hunter2", "?dbname=a%20password=hunter2", "?ssl-ca=a,password=hunter2",
			"?dbname=postgres://u:hunter2@h/d", "?sslcert=/&sslkey=BEGIN+PRIVATE+KEY+hunter2", "?_pragma=key=a+hunter2",
		} {
			wantNoSecret(t, base+tail)
		}
	})
}

func TestMalformedURLsShowNoSecret(t *testing.T) {
	t.Parallel()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	server := listener.Addr().String()
	for _, scheme := range []string{"postgres", "mysql", "trino", "sqlite", "other"} {
		for _, rest := range []string{
			"//u:hunter2@%s/d", "//u:hunter2%%@%s/d", "//u:1/hunter2@%s/d", "//u:1?hunter2@%s/d", "//u:a@hunter2@%s/d",
			"//u:1?a=hunter2@%s/d", "//u:hunter2@tcp(%s)/d", "u:hunter2@%s/d", "/u:hunter2@%s/d",
			"//u;password=hunter2@%s/d", "//%s/d?password=hunter2", "//%s/d?accessToken=hunter2",
			"//%s/d?SSLCert=hunter2",
			"//%s/d?extra_credentials=hunter2", "//%s/d?extra_credentials=a:hunter2%%20%%C3%%A9",
			"//%s/d?SSLClientKey=hunter2&SSLClientCert=hunter2", "//%s/d?query_timeout=hunter2",
		} {
			wantNoSecret(t, scheme+":"+fmt.Sprintf(rest, server))
		}
	}
}

func TestServiceFileShowsNoSecret(t *testing.T) {
	db := dialecttest.New(t, dialecttest.Postgres)
	path := filepath.Join(t.TempDir(), "services")
	t.Setenv("PGSERVICEFILE", path)
	for _, line := range []string{
		"password hunter2", "=hunter2", "sslpassword=hunter2", "hunter2=", "options=hunter2",
	} {
		if err := os.WriteFile(path, []byte("[s]\n"+line), 0o600); err != nil {
			t.Fatal(err)
		}
		wantNoSecret(t, "postgres://postgres@"+db.Addr()+"/"+db.Name+"?service=s")
	}
}

func TestPasswordOption(t *testing.T) {
	t.Parallel()
	db := dialecttest.New(t, dialecttest.MariaDB)
	account := db.Name + "@'%'"
	db.Exec("CREATE USER "+account+" IDENTIFIED BY 'right'", "GRANT SELECT ON "+db.Name+".* TO "+account)
	defer db.Exec("DROP USER " + account)
	url := "mysql://" + db.Addr() + "/" + db.Name + "?user=" + db.Name
	for _, c := range []reconcile.Connection{
		{URL: url + "&password=right"}, {URL: url + "&password=wrong", Password: "right"},
	} {
		opened, err := dialects.OpenDatabase(c)
		if err != nil {
			t.Fatal(err)
		}
		dialecttest.WantRows(t, opened.Query("SELECT CURRENT_USER() AS u"), db.Name+"@%")
		_ = opened.Close()
	}
}
