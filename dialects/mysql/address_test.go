package mysql_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/dialects/mysql"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

func wantRefused(t *testing.T, url, cause string) {
	t.Helper()
	db, err := mysql.Open(dataset.Connection{URL: url})
	if err == nil {
		defer db.Close()
		_, err = db.Tables(t.Context(), "")
	}
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("%s: got %v, want %q", url, err, cause)
	}
}

func TestAddressesThatTheClientTakes(t *testing.T) {
	certificate, key := dialecttest.Certificate(t)
	stranger, _ := dialecttest.Certificate(t)
	db := dialecttest.Start(t, dialecttest.MariaDB,
		"--ssl-cert="+certificate, "--ssl-key="+key, "--ssl-ca="+certificate).New(t)
	db.Exec(`CREATE USER app IDENTIFIED BY 'a#b\\ c' REQUIRE X509; GRANT SELECT ON *.* TO app`)
	_, port, _ := net.SplitHostPort(db.Addr())
	wantUser := func(url, want string) {
		t.Helper()
		const user = "SELECT SUBSTRING_INDEX(USER(), '@', 1) AS u"
		dialecttest.WantRows(t, dialecttest.Open(t, mysql.Open, url).Query(user), want)
	}
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("MYSQL_PWD", "")

	// The certificate is for 127.0.0.1, and not for this name.
	byName := "mysql://root@localhost:" + port + "/" + db.Name
	wantUser(byName+"?ssl-mode=VERIFY_CA&ssl-ca="+certificate, "root")
	wantRefused(t, byName+"?ssl-mode=VERIFY_IDENTITY&ssl-ca="+certificate, "certificate")
	wantRefused(t, byName+"?ssl-mode=VERIFY_CA&ssl-ca="+stranger, "certificate")
	wantRefused(t, byName+"?ssl-mode=VERIFY_CA", "certificate")

	app := db.As("app", `a#b\ c`)
	wantUser(app+"?ssl-cert="+certificate+"&ssl-key="+key, "app")
	wantRefused(t, app, "Access denied")
	wantRefused(t, db.URL+"?sslmod=require", `unknown option sslmod; did you mean "sslmode"`)

	options := fmt.Sprintf("[mysqld]\nuser=mysql\n[client]\nhost = 127.0.0.1\nport=%s # Ours.\nuser=app\n"+
		"password=\"a#b\\\\ c\"\nssl_cert=%s\nssl-key=%s\nno-beep\n[mysql]\ndatabase=%s\n",
		port, certificate, key, db.Name)
	if err := os.WriteFile(filepath.Join(home, ".my.cnf"), []byte(options), 0o600); err != nil {
		t.Fatal(err)
	}
	wantUser("mysql://", "app")
	wantUser("mysql://root@127.0.0.1/", "root")
	wantRefused(t, db.As("app", "wrong"), "Access denied")
	if shown := dialecttest.Open(t, mysql.Open, "mysql://").String(); shown != "mysql://app@"+db.Addr()+"/"+db.Name {
		t.Errorf("the address is shown as %s", shown)
	}

	// The system's authorities do not know the certificate.
	for _, option := range []string{"ssl-verify-server-cert", "loose_ssl_mode = VERIFY_CA"} {
		if err := os.WriteFile(filepath.Join(home, ".my.cnf"), []byte("[client-mariadb]\n"+option), 0o600); err != nil {
			t.Fatal(err)
		}
		wantRefused(t, db.URL, "certificate")
	}
}
