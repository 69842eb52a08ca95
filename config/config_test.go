package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"
)

func load(t *testing.T, text string) (*Config, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	if err := os.WriteFile("c.yaml", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Load("c.yaml")
}

func mustLoad(t *testing.T, text string) *Config {
	t.Helper()
	c, err := load(t, text)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func want[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s = %#v, want %#v", what, got, want)
	}
}

func TestExample(t *testing.T) {
	c, err := Load("../reconcile.example.yaml")
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for _, job := range c.JobList() {
		names = append(names, job.Name)
	}
	want(t, "jobs", names, []string{"orders", "invoices", "migration", "customers"})
	want(t, "state", c.State, Path(filepath.Join(c.Dir, "state")))
	want(t, "max_lag", c.Connections["shop"].MaxLag, time.Minute)
	want(t, "rules", c.Jobs["orders"].Rules, map[string]Rule{"total": {Tolerance: "0.01"}, "email": {Mask: true}})
	want(t, "default settle", *c.Jobs["orders"].Settle, 5*time.Second)
	want(t, "an audit's write", c.Jobs["invoices"].Write, nil)
	want(t, "on", c.Jobs["customers"].Compare.On, []string{"customer_id"})
}

func TestValuesKeepTheirSpelling(t *testing.T) {
	c := mustLoad(t, "\ufeffconnections:\r\n  db: {url: 'sqlite:x.db', password: 0123, zero_dates: null}\r\n"+
		"jobs:\r\n  j:\r\n    source: a.csv\r\n    target: db#t\r\n    key: no, on\r\n"+
		"    settle: 0\r\n    limit: 0\r\n"+
		"    memory: 1GiB\r\n    timeout: 2d\r\n    rules: {n: {tolerance: 0.10000000000000000001, mask: yes}}\r\n")
	job := c.Jobs["j"]
	want(t, "password", c.Connections["db"].Password.Reveal(), "0123")
	want(t, "zero_dates", c.Connections["db"].ZeroDates, ZeroDatesNull)
	want(t, "key", job.Key, []string{"no", "on"})
	want(t, "settle", *job.Settle, 0)
	want(t, "limit", *job.Limit, 0)
	want(t, "memory", job.Memory, 1<<30)
	want(t, "timeout", job.Timeout, 48*time.Hour)
	want(t, "rule", job.Rules["n"], Rule{Tolerance: "0.10000000000000000001", Mask: true})
}

func TestVariablesAreNeverYAML(t *testing.T) {
	const hostile = "x\"}\n    write: {delete: true} # ${OTHER}"
	t.Setenv("WHERE", hostile)
	t.Setenv("N", "3")
	job := mustLoad(t, `
jobs:
  j: # ${UNSET_IN_A_COMMENT}
    source: a.csv
    target: b.csv
    where: ${WHERE}
    source_where: cost = '$5' and t = '$${N}'
    workers: ${N}
`).Jobs["j"]
	want(t, "where", job.Where, hostile)
	want(t, "source_where", job.SourceWhere, "cost = '$5' and t = '${N}'")
	want(t, "workers", job.Workers, 3)
	want(t, "write", job.Write, nil)
}

func TestVariablesWithADefault(t *testing.T) {
	t.Setenv("EMPTY", "")
	t.Setenv("N", "3")
	job := mustLoad(t, `jobs: {j: {source: a.csv, target: b.csv,
  where: "${RECONCILE_UNSET:-a:-b} ${EMPTY:-c} ${N:-d} [${RECONCILE_UNSET:-}${EMPTY}]"}}`).Jobs["j"]
	want(t, "where", job.Where, "a:-b c 3 []")
}

func TestUnsetVariableMarksOnlyItsEntry(t *testing.T) {
	c := mustLoad(t, `
token: ${RECONCILE_UNSET}
x-base: &base {source: "${RECONCILE_UNSET}", target: b.csv}
connections: {bad: "${RECONCILE_UNSET}", good: "sqlite:a.db"}
jobs:
  a: {<<: *base, source: a.csv, heartbeat: "${RECONCILE_UNSET}"}
  a.b: *base
`)
	want(t, "entries", len(c.AllUnset()), 4)
	for _, e := range []entry{{InDaemon, ""}, {InConnections, "bad"}, {InHeartbeats, "a"}, {InJobs, "a.b"}} {
		want(t, fmt.Sprint(e), errors.Is(c.Unset(e.section, e.name), ErrUnset), true)
	}
}

func TestMergeKeysAreShallow(t *testing.T) {
	c := mustLoad(t, `
x-base: &base {source: {from: a.csv, where: x}, target: b.csv, ignore: [a], write: {delete: true}}
jobs:
  same: *base
  audit: {ignore: [b], <<: *base, source: c.csv, write: null}
`)
	want(t, "aliased write", c.Jobs["same"].Write, &Write{Delete: true})
	want(t, "own list", c.Jobs["audit"].Ignore, []string{"b"})
	want(t, "own dataset", c.Jobs["audit"].Source, Dataset{From: "c.csv"})
	want(t, "cancelled write", c.Jobs["audit"].Write, nil)
}

func TestErrors(t *testing.T) {
	const job = "jobs:\n  j:\n    source: a.csv\n    target: b.csv\n"
	t.Setenv("SECRET", "hunter2")
	for text, message := range map[string]string{
		job + "    ingore: [a]":                      `c.yaml:5: jobs.j: unknown key "ingore"; did you mean "ignore"?`,
		job + "    mask: [a]":                        `it belongs under "rules" (rules: {NAME: {mask: ...}})`,
		job + "    key: [a]\n    key: [b]":           `c.yaml:6: jobs.j: "key" was already given on line 5`,
		"state: ${RECONCILE_UNSET}":                  `c.yaml:1: state: the environment variable RECONCILE_UNSET is`,
		job + "    where: ${A:?hunter2}":             `want ${NAME}`,
		job + "    alert: {above: 101%}":             `c.yaml:5: jobs.j.alert.above: want a number of rows, or a share`,
		"jobs: {..: {source: a.csv, target: b.csv}}": `".." cannot name a job`,
		job + "    timeout: 5":                       `c.yaml:5: jobs.j.timeout: want a duration`,
		job + "    workers: -1":                      `not negative`,
		job + "    workers: ${SECRET}":               `not "${SECRET}"`,
		job + "    write: append":                    `jobs.j.write: want keys and values`,
		job + "    tables: [!audit]":                 `c.yaml:`,
		job + "    tables: !audit_x":                 `needs quotes`,
		job + "    schedule: 0 0 30 2 *":             `c.yaml:5: jobs.j.schedule: `,
		job + "    timezone: Mars/Base":              `c.yaml:5: jobs.j.timezone: unknown time zone`,
		job + "    alert: {to: [ops]}":               `c.yaml:5: jobs.j.alert.to: "ops" is not under alerts`,
		job + "    compare: {mode: diff}":            `c.yaml:2: jobs.j: "compare" cannot stand beside`,
		job + "    schedule: @daily": `c.yaml:5: not valid YAML: ` +
			`found character that cannot start any token (indent with spaces, and put quotes`,
		job + "---\njobs: {}": `second YAML document`,
		job + "\tkey: a":      `c.yaml:`,
		"jobs:\n  j:":         `c.yaml:2: jobs.j: needs "source" and "target"`,
		"connections: {c: {url: 'x', pw:hunter2}}":  `c.yaml:1: connections.c: unknown key`,
		"connections: {c: {password: a,hunter2}}":   `c.yaml:1: connections.c: unknown key`,
		"connections: {c: {password: *hunter2}}":    `c.yaml:`,
		"connections: {c: {url: [a://hunter2@h]}}":  `want a single value`,
		"connections: {c: x}\ndatasets: {c: a.csv}": `c.yaml:2: datasets.c: a connection has this name too`,
		"jobs: &a {<<: *a}":                         `aliases expand`,
		aliasBomb():                                 `aliases expand`,
	} {
		_, err := load(t, text)
		if err == nil || !strings.Contains(err.Error(), message) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s\ngave %v\nwant %s", text, err, message)
		}
	}
}

// aliasBomb merges 10^30 mappings.
func aliasBomb() string {
	text := "x-0: &a0 {}\n"
	for i := 1; i <= 30; i++ {
		text += fmt.Sprintf("x-%d: &a%[1]d {<<: [%s]}\n", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 10))
	}
	return text + "jobs: *a30"
}

func TestSecretsAreMasked(t *testing.T) {
	c := mustLoad(t, `
connections: {c: {url: "postgres://u:hunter2@h/db", password: hunter2}}
datasets: {d: "mysql://u:hunter2@h/db#t"}
alerts: {a: {webhook: "https://h/hunter2"}}`)
	encoded, err := json.Marshal(c)
	if err != nil {
		t.Fatal(err)
	}
	shown := fmt.Sprintf("%v %+v %#v %s", c, c, c, encoded)
	if strings.Contains(shown, "hunter2") {
		t.Errorf("a secret shows in %s", shown)
	}
}
