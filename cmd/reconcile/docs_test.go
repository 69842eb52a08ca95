package main

import (
	"fmt"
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
	// ellipsis matches a line of "..." in text that [regexp.QuoteMeta] has quoted.
	ellipsis  = regexp.MustCompile(`(?m)^ *\\\.\\\.\\\.\n`)
	unsettled = regexp.MustCompile(`(· |"seconds":)[\d.e-]+(m?s)?|(next run \w+ )\S+ \S+ \w+`)
)

// TestDocs runs the examples of each page of the manual, in a folder for that page:
//
//	```csv file=a.csv     writes a file
//	```sql sqlite=a.db    runs in a SQLite file
//	```yaml               with jobs, must pass check --offline
//	```console            runs each "$ " line, whose output must be the lines below it, if any; "..." is any lines
func TestDocs(t *testing.T) {
	path := searchPath(t)
	pages, err := filepath.Glob("../../docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("found no page of the manual: %v", err)
	}
	examples := 0
	for _, page := range append(pages, "../../README.md") {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		blocks := fence.FindAllStringSubmatch(string(text), -1)
		found := countExamples(blocks)
		shown := strings.Count("\n"+string(text), "\n$ ")
		if found != shown {
			t.Errorf("%s shows %d commands, of which %d are in blocks that this test runs", page, shown, found)
		}
		examples += found
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			reader := &reader{t: t, dir: dir, env: []string{"PATH=" + path, "HOME=" + dir}}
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
	// status is that of the last command.
	status int
}

func (r *reader) follow(language, attribute, name, body string) {
	switch {
	case attribute == "file":
		r.write(name, body)
	case attribute == "sqlite":
		db, err := dialecttest.SQLiteFile(filepath.Join(r.dir, name))
		if err != nil {
			r.t.Fatal(err)
		}
		defer db.SQL.Close()
		if _, err := db.SQL.Exec(body); err != nil {
			r.t.Fatal(err)
		}
	case language == "yaml" && strings.Contains("\n"+body, "\njobs:"):
		r.write("fragment.yaml", body)
		var settings string
		for _, reference := range variable.FindAllStringSubmatch(body, -1) {
			settings += reference[1] + "=" + plausible(reference[1]) + " "
		}
		r.run(settings+"reconcile check --offline -c fragment.yaml", "")
	case language == "console":
		for _, command := range example.FindAllStringSubmatch(body, -1) {
			r.run(command[1], command[2])
		}
	}
}

// plausible returns a value for an environment variable of a page.
func plausible(name string) string {
	switch {
	case strings.Contains(name, "SLACK"), strings.Contains(name, "NOTIFY"):
		return "generic://localhost/hook"
	case strings.Contains(name, "HOOK"), strings.Contains(name, "HEARTBEAT"):
		return "https://localhost/hook"
	}
	return "postgres://localhost/example"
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
	settle := func(text string) string {
		return unsettled.ReplaceAllString(strings.TrimRight(text, "\n"), "$1$3") + "\n"
	}
	pattern := ellipsis.ReplaceAllLiteralString(regexp.QuoteMeta(settle(shown)), `(?:.*\n)*`)
	if strings.TrimSpace(shown) == "" || !regexp.MustCompile(`^`+pattern+`$`).MatchString(settle(string(output))) {
		r.t.Errorf("$ %s\nexits %d and prints:\n%s\nbut the page shows:\n%s", command, r.status, output, shown)
	}
}
