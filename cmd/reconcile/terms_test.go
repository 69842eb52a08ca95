package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile/report"
)

// reportOn returns all that a command prints in a format.
func reportOn(t *testing.T, format report.Format, arguments ...string) string {
	t.Helper()
	searchPath(t)
	command := exec.Command(filepath.Join(binDir, "reconcile"), append(arguments, "--format", string(format))...)
	command.Dir = t.TempDir()
	command.Env = []string{"HOME=" + command.Dir}
	output, err := command.CombinedOutput()
	if exitStatus(err) < 0 {
		t.Fatal(err)
	}
	return string(output)
}

func TestReportsStateTheirTermsAndNoSecret(t *testing.T) {
	t.Parallel()
	const password, masked = "hunter2", "ada@example.org"
	engines := []dialecttest.Engine{dialecttest.Postgres, dialecttest.MySQL, dialecttest.MariaDB}
	dialecttest.Each(t, engines, func(t *testing.T, db *dialecttest.DB) {
		db.Exec("create table a (id int primary key, n int, email varchar(30), note int)",
			"create table b (id int primary key, n int, email varchar(30) unique, note int)",
			"insert into a values (1, 1, 'x', 0), (2, 2, 'y', 0), (3, 3, 'z', 0), (4, 4, '"+masked+"', 0)",
			"insert into b values (1, 1, '"+masked+"', 0)")
		admin := db.URL
		if strings.HasPrefix(admin, "postgres://postgres@") { // A server that needs no password takes any.
			admin = db.As("postgres", password)
		}
		a, b, stranger := admin+"#a", admin+"#b", db.As("stranger", password)+"#a"
		for _, c := range []struct {
			arguments []string
			want      []string
		}{
			{
				[]string{"diff", a, b, "--where", "id > 0", "--tolerance", "n=5%", "--ignore", "note"},
				[]string{"v0.0.0-test", db.Addr() + "/" + db.Name + "#b", "both sides", "5%", "note", "email"},
			},
			{[]string{"sync", a, b}, []string{"rejected"}},
			{[]string{"diff", a, b, "--where", "email = '" + masked + "' or )"}, []string{"filter"}},
			{[]string{"diff", a, b, "--where", "nosuch = 1 or EMAIL = '" + masked + "'"}, nil},
			{[]string{"diff", stranger, b}, []string{"stranger"}},
			{[]string{"diff", db.As("stranger", password), admin}, []string{"stranger"}},
		} {
			for _, format := range []report.Format{report.Text, report.JSON, report.HTML, report.Markdown} {
				output := reportOn(t, format, append(c.arguments, "--mask", "email")...)
				if strings.Contains(output, password) || strings.Contains(output, masked) ||
					strings.Contains(output, "sslmode") {
					t.Errorf("%q shows a secret or an option:\n%s", c.arguments, output)
				}
				for _, want := range c.want {
					if !strings.Contains(output, want) {
						t.Errorf("%q lacks %q:\n%s", c.arguments, want, output)
					}
				}
			}
		}
	})
}
