package daemon

import (
	"bytes"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile/alert"
	"github.com/reconcile/reconcile/reconcile/daemon/access"
)

func TestAccess(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	const jobs = `jobs: {j: {source: db#a, target: db#b}}`
	s.Configure(jobs)
	d := s.start()
	expect := func(want int, path string, changes ...func(*http.Request)) {
		t.Helper()
		if status, body := d.get(path, changes...); status != want {
			t.Errorf("%s: got %d, want %d: %s", path, status, want, body)
		}
	}
	foreignHost := func(r *http.Request) { r.Host = "reconcile.example.org" }
	bearer := func(token string) func(*http.Request) {
		return func(r *http.Request) { r.Header.Set("Authorization", "Bearer "+token) }
	}
	paths := []string{"/", "/metrics", "/api/jobs", "/api/runs", "/jobs/j", "/web/static/style.css"}
	for _, path := range paths {
		expect(200, path)
		expect(403, path, foreignHost)
		expect(405, path, func(r *http.Request) { r.Method = http.MethodPost })
	}
	for _, path := range []string{"/runs/1", "/api/runs/x", "/api/jobs/nope", "/web/layout.html"} {
		expect(404, path)
	}
	expect(400, "/api/runs?limit=-1")

	s.Configure("token: s3cret\n" + jobs)
	d.reload()
	d.awaitLog("configuration reloaded", 1)
	expect(200, "/healthz")
	for _, path := range paths {
		expect(401, path)
		expect(401, path, bearer("s3cre"))
		expect(200, path, bearer("s3cret"), foreignHost)
		expect(200, path, func(r *http.Request) { r.SetBasicAuth("anyone", "s3cret") })
	}
}

func TestActionsNeedTheirOwnTokenAndOurOwnPage(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Configure("token: read\njobs: {j: {source: db#a, target: db#c, settle: 0s}}")
	d := s.start()
	_, token, _ := strings.Cut(must(access.SignInLink(must(s.Load()).Config)), "#")
	for _, c := range []struct {
		token, header, value string
		want                 int
	}{
		{"", "Accept", "*/*", 401}, {"read", "Accept", "*/*", 403},
		{token, "Sec-Fetch-Site", "cross-site", 403}, {token, "Sec-Fetch-Site", "same-site", 403},
		{token, "Origin", "http://127.0.0.1:1", 403}, {token, "Accept", "*/*", 200},
	} {
		status, body := d.get("/api/jobs/j/run", func(r *http.Request) {
			r.Method = http.MethodPost
			r.SetBasicAuth("", c.token)
			r.Header.Set(c.header, c.value)
		})
		if status != c.want {
			t.Errorf("%+v: got %d: %s", c, status, body)
		}
	}
	d.awaitLog("run finished", 1)
	for token, want := range map[string]bool{"read": false, token: true} {
		_, body := d.get("/jobs/j/rows?table=j", func(r *http.Request) { r.SetBasicAuth("", token) })
		if strings.Contains(body, "private") != want {
			t.Errorf("with the token %s, want values to be %t: %s", token, want, body)
		}
	}
	if runs := s.Runs("j"); len(runs) != 1 {
		t.Errorf("%d runs", len(runs))
	}
}

func TestHistoryHoldsKeysButNoOtherValue(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Configure(`
jobs:
  plain: {source: db#a, target: db#c, settle: 0s}
  masked: {source: db#a, target: db#c, settle: 0s, key: [note], rules: {note: {mask: true}}}
  keyless: {source: {from: db, query: select note from a}, target: {from: db, query: select note from c}, settle: 0s}`)
	d := s.start()
	for _, name := range []string{"plain", "masked", "keyless"} {
		s.Run(name, false)
	}
	d.awaitText("/api/runs/1",
		`"samples":[{"status":"changed","key":{"id":2},"columns":["note"]},{"status":"missing","key":{"id":3}}]`)
	d.awaitText("/api/runs/2", `{"status":"extra","key":{"note":"***"}}`)
	d.awaitText("/api/runs/3", `"extra":1`)
	d.stop()
	stored := must(os.ReadFile(filepath.Join(filepath.Dir(s.File), "state", "history.db")))
	if !bytes.Contains(stored, []byte("keyless")) || bytes.Contains(stored, []byte("private")) {
		t.Error("the history lacks a run, or holds a row's value")
	}
}

func TestSamplesCoverEachKindOfRow(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.DB.Exec(`with recursive n(i) as (select -500 union all select i + 1 from n where i < 0)
		insert into a select i, '' from n`)
	s.Configure(`jobs: {j: {source: db#a, target: db#c, settle: 0s}}`)
	s.Run("j", false)
	_, body := s.start().get("/api/runs/1")
	if strings.Count(body, `"status":"missing"`) != 20 ||
		!strings.Contains(body, `{"status":"changed","key":{"id":2}`) {
		t.Errorf("got %s", body)
	}
}

func TestMembersAndTheirSourcesShareOnePageAndOneAlert(t *testing.T) {
	t.Parallel()
	onFakeClock(t, func(t *testing.T, s *site) {
		s.Configure(`jobs: {j: {schedule: "@every 1h", for_each: {t: [b, c, absent]}, target: "db#{{t}}", alert: {},
  sources: [{from: db#a, name: low, where: id < 2}, {from: db#a, name: high, where: id >= 2}]}}`)
		s.Run("j", false)
		if event := s.ExpectEvent(alert.Error); len(event.Pairs) < 2 {
			t.Errorf("the alert has %d pairs", len(event.Pairs))
		}
		s.ExpectQuiet()
		s.start().awaitText("/runs/1", "?table=b", "#c</code>", "#absent", ">low<", ">high<")
	})
}

func TestCompareJobHasAPage(t *testing.T) {
	t.Parallel()
	onFakeClock(t, func(_ *testing.T, s *site) {
		s.Configure(`jobs: {j: {schedule: "@every 1s", compare: {datasets: [db#a, db#c], mode: union, on: id}}}`)
		s.start().awaitText("/runs/1", "<dt>union records</dt><dd>3</dd>")
	})
}

func TestMetrics(t *testing.T) {
	t.Parallel()
	var metrics string
	onFakeClock(t, func(_ *testing.T, s *site) {
		s.Configure(`jobs: {j: {schedule: "@every 1s", source: db#a, target: db#c, settle: 0s, alert: {above: 7}}}`)
		d := s.start()
		d.awaitLog("run finished", 1)
		d.awaitText("/metrics",
			`reconcile_rows{job="j",kind="missing",table="j"} 1`,
			`reconcile_drift_remaining{job="j",table="j"} 2`,
			`reconcile_drift_allowed{job="j"} 7`)
		_, metrics = d.get("/metrics")
	})

	for _, file := range []string{"deploy/prometheus/rules.yml", "docs/daemon.md"} {
		names := regexp.MustCompile(`\breconcile_\w+`).FindAllString(string(must(os.ReadFile("../../"+file))), -1)
		if len(names) == 0 {
			t.Errorf("%s names no metric", file)
		}
		for _, name := range names {
			if !strings.Contains(metrics, "# TYPE "+name+" ") {
				t.Errorf("%s names %s, which is not served", file, name)
			}
		}
	}
	t.Run("promtool", func(t *testing.T) {
		lint := exec.CommandContext(t.Context(), dialecttest.Program(t, "promtool"), "check", "metrics")
		lint.Stdin = strings.NewReader(metrics)
		if out, err := lint.CombinedOutput(); err != nil {
			t.Errorf("promtool: %v\n%s", err, out)
		}
	})
}
