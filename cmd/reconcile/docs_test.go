package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
)

var (
	fence    = regexp.MustCompile("(?ms)^```(\\w+)(?: (\\w+)=(\\S+))?\n(.*?)^```$")
	example  = regexp.MustCompile(`(?m)^\$ ((?:.*\\\n)*.*)\n((?:(?:[^$\n].*)?\n)*)`)
	variable = regexp.MustCompile(`\$\{(\w+)\}`)
	// serverAddress matches the start of a database's URL: what comes before the host, and the host with any port.
	serverAddress = regexp.MustCompile(`((?:postgres|mysql|mariadb)://(?:\w+@)?)([\w.:]+)`)
	// ellipsis matches a line of "..." in text that [regexp.QuoteMeta] has quoted.
	ellipsis = regexp.MustCompile(`(?m)^ *\\\.\\\.\\\.\n`)
	// varying matches what changes from one run to the next: a duration, and the time of a job's next run.
	varying = regexp.MustCompile(`(· )(?:[\d.]+(?:ms|s|m) ?)+$|(next run ).*`)
	padding = regexp.MustCompile(`(\S)  +`)
)

// manualPages returns the paths of the README, the changelog and every page under docs.
func manualPages(t *testing.T) []string {
	var pages []string
	for _, glob := range []string{"../../*.md", "../../docs/*.md", "../../docs/guides/*.md"} {
		found, err := filepath.Glob(glob)
		if err != nil || len(found) == 0 {
			t.Fatalf("found no page at %s: %v", glob, err)
		}
		pages = append(pages, found...)
	}
	return pages
}

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// TestDocs runs the examples of each page of the manual, in a folder for that page:
//
//	```csv file=a.csv                    writes a file
//	```sql sqlite=a.db                   runs in a SQLite file
//	```sql database=postgres://db1/shop  runs as the administrator, on a server that is started to stand for db1
//	```yaml                              with jobs, must pass check --offline
//	```console                           runs each "$ " line, whose output must be the lines below it, if any
//
// In the output that a page shows, a line of "..." stands for any lines.
func TestDocs(t *testing.T) {
	t.Parallel()
	path := searchPath(t)
	examples := 0
	for _, page := range manualPages(t) {
		text := readText(t, page)
		blocks := fence.FindAllStringSubmatch(text, -1)
		found := countExamples(blocks)
		shown := strings.Count("\n"+text, "\n$ ")
		if found != shown {
			t.Errorf("%s shows %d commands, of which %d are in blocks that this test runs", page, shown, found)
		}
		examples += found
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			reader := newReader(t, path, text)
			for _, block := range blocks {
				reader.follow(block[1], block[2], block[3], block[4])
			}
		})
	}
	if examples == 0 {
		t.Error("found no example in the manual")
	}
}

// countExamples returns the number of commands in the console blocks among some matches of [fence].
func countExamples(blocks [][]string) (count int) {
	for _, block := range blocks {
		if block[1] == "console" {
			count += len(example.FindAllString(block[4], -1))
		}
	}
	return count
}

// reader does what a page says.
type reader struct {
	t   *testing.T
	dir string
	env []string
	// servers holds the server that stands for each host of the page, and databases the databases by their URL there.
	servers   map[string]*dialecttest.Server
	databases map[string]*dialecttest.DB
	// status is that of the last command.
	status int
}

// newReader sets the environment variables that a page's configs name. Every password is "secret",
// and alerts go to a receiver that takes anything.
func newReader(t *testing.T, path, page string) *reader {
	dir := t.TempDir()
	r := &reader{
		t: t, dir: dir, env: []string{"PATH=" + path, "HOME=" + dir},
		servers: map[string]*dialecttest.Server{}, databases: map[string]*dialecttest.DB{},
	}
	receiver := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	t.Cleanup(receiver.Close)
	for _, reference := range variable.FindAllStringSubmatch(page, -1) {
		name, value := reference[1], "postgres://localhost/example"
		switch {
		case strings.Contains(name, "PASSWORD"):
			value = "secret"
		case strings.Contains(name, "SLACK"):
			value = "generic+" + receiver.URL
		case strings.Contains(name, "HOOK"), strings.Contains(name, "HEARTBEAT"):
			value = receiver.URL
		}
		r.env = append(r.env, name+"="+value)
	}
	return r
}

func (r *reader) follow(language, attribute, name, body string) {
	switch {
	case attribute == "file":
		r.write(name, r.toRealHosts(body))
	case attribute == "sqlite":
		db, err := dialecttest.SQLiteFile(filepath.Join(r.dir, name))
		if err != nil {
			r.t.Fatal(err)
		}
		defer db.SQL.Close()
		if _, err := db.SQL.Exec(body); err != nil {
			r.t.Fatal(err)
		}
	case attribute == "database":
		r.database(name).Apply(r.toRealHosts(body))
	case language == "yaml" && strings.Contains("\n"+body, "\njobs:"):
		r.write("fragment.yaml", body)
		r.run("reconcile check --offline -c fragment.yaml", "")
	case language == "console":
		for _, command := range example.FindAllStringSubmatch(body, -1) {
			r.run(r.toRealHosts(command[1]), command[2])
		}
	}
}

// database returns the database that a URL of the page names. It starts the server and creates the database
// the first time. The servers are the page's own, so that its databases and accounts can have the names it gives them.
func (r *reader) database(address string) *dialecttest.DB {
	if db := r.databases[address]; db != nil {
		return db
	}
	u, err := url.Parse(address)
	if err != nil {
		r.t.Fatal(err)
	}
	if r.servers[u.Host] == nil {
		var options []string
		if u.Scheme == "postgres" {
			options = []string{"--wal_level=logical", "--wal_retrieve_retry_interval=100"}
		}
		r.servers[u.Host] = dialecttest.Start(r.t, dialecttest.Engine(u.Scheme), options...)
	}
	server, name := r.servers[u.Host], strings.TrimPrefix(u.Path, "/")
	if _, err := server.Admin.Exec("CREATE DATABASE " + name); err != nil {
		r.t.Fatal(err)
	}
	r.databases[address] = server.Open(r.t, name)
	return r.databases[address]
}

// toRealHosts points the URLs in some text at the page's servers. No example may connect anywhere else.
func (r *reader) toRealHosts(text string) string {
	return serverAddress.ReplaceAllStringFunc(text, func(address string) string {
		parts := serverAddress.FindStringSubmatch(address)
		server := r.servers[parts[2]]
		if server == nil {
			r.t.Fatalf("no earlier block has set up a database on the host of %s", address)
		}
		return parts[1] + server.Addr()
	})
}

func (r *reader) write(name, content string) {
	path := filepath.Join(r.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		r.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		r.t.Fatal(err)
	}
}

func (r *reader) run(command, shown string) {
	shell := exec.Command("sh", "-c", fmt.Sprintf("(exit %d); %s", r.status, command))
	shell.Dir, shell.Env = r.dir, r.env
	output, err := shell.CombinedOutput()
	r.status = exitStatus(err)
	if strings.TrimSpace(shown) == "" && (r.status == exitAgree || r.status == exitDrift) {
		return
	}
	pattern := ellipsis.ReplaceAllLiteralString(regexp.QuoteMeta(r.normalize(shown)), `(?:.*\n)*`)
	if strings.TrimSpace(shown) == "" || !regexp.MustCompile(`^`+pattern+`$`).MatchString(r.normalize(string(output))) {
		r.t.Errorf("$ %s\nexits %d and prints:\n%s\nbut the page shows:\n%s", command, r.status, output, shown)
	}
}

// normalize takes out of a command's output what differs between runs, and gives the servers their hosts on the page.
func (r *reader) normalize(output string) string {
	for host, server := range r.servers {
		output = regexp.MustCompile(regexp.QuoteMeta(server.Addr())+`\b`).ReplaceAllLiteralString(output, host)
		output = padding.ReplaceAllString(output, "$1  ") // Columns were aligned for the real addresses.
	}
	var lines strings.Builder
	for line := range strings.SplitSeq(strings.TrimRight(output, "\n"), "\n") {
		lines.WriteString(varying.ReplaceAllString(line, "$1$2") + "\n")
	}
	return lines.String()
}
