package deploy_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
	"go.uber.org/zap/zaptest/observer"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/dialects"
	"github.com/reconcile/reconcile/reconcile/daemon"
	"github.com/reconcile/reconcile/reconcile/job"
)

var (
	// selector matches a metric with its labels, in a query or in a scrape.
	selector    = regexp.MustCompile(`\b([a-z]+_\w+)(?:\{([^}]*)\}|[\s\[),]|$)`)
	matcher     = regexp.MustCompile(`(\w+)\s*(?:=~|!~|!=|=)\s*"([^"]*)"`)
	grouping    = regexp.MustCompile(`\bby \(([^)]*)\)`)
	legendLabel = regexp.MustCompile(`\{\{\s*(\w+)\s*\}\}`)
	labelValues = regexp.MustCompile(`^label_values\((.*),\s*(\w+)\)$`)
)

// exported has the values of each label of each metric.
type exported map[string]map[string][]string

func TestGrafana(t *testing.T) {
	var dashboard struct {
		Templating struct {
			List []struct{ Type, Query string }
		}
		Panels []struct {
			Title   string
			Targets []struct{ Expr, LegendFormat string }
		}
	}
	if err := json.Unmarshal(read(t, "grafana/dashboard.json"), &dashboard); err != nil {
		t.Fatal(err)
	}
	if len(dashboard.Panels) == 0 {
		t.Fatal("the dashboard has no panel")
	}
	metrics := parseMetrics(scrapeAfterARun(t))
	for _, variable := range dashboard.Templating.List {
		parts := labelValues.FindStringSubmatch(variable.Query)
		if parts != nil {
			metrics.check(t, parts[1], parts[2:])
		} else if variable.Type == "query" {
			t.Errorf("cannot check the variable %s", variable.Query)
		}
	}
	for _, panel := range dashboard.Panels {
		if len(panel.Targets) == 0 {
			t.Errorf("the panel %q has no query", panel.Title)
		}
		for _, target := range panel.Targets {
			metrics.check(t, target.Expr, labelsUsed(t, target.Expr, target.LegendFormat))
		}
	}
}

// labelsUsed returns the labels that a query groups by and that its legend shows.
func labelsUsed(t *testing.T, query, legend string) (labels []string) {
	var groups []string
	for _, by := range grouping.FindAllStringSubmatch(query, -1) {
		groups = append(groups, strings.Fields(strings.ReplaceAll(by[1], ",", " "))...)
	}
	for _, shown := range legendLabel.FindAllStringSubmatch(legend, -1) {
		labels = append(labels, shown[1])
		if groups != nil && !slices.Contains(groups, shown[1]) {
			t.Errorf("%s: the legend shows %s, which the grouping drops", query, shown[1])
		}
	}
	return append(labels, groups...)
}

// check wants each metric of a query to exist, with the given labels and with those that the query matches.
func (e exported) check(t *testing.T, query string, labels []string) {
	selectors := selector.FindAllStringSubmatch(query, -1)
	if len(selectors) == 0 {
		t.Errorf("%s names no metric", query)
	}
	for _, selected := range selectors {
		values, ok := e[selected[1]]
		if !ok {
			t.Errorf("%s: the daemon does not export %s", query, selected[1])
			continue
		}
		wanted := slices.Clone(labels)
		for _, match := range matcher.FindAllStringSubmatch(selected[2], -1) {
			wanted = append(wanted, match[1])
			for text := range strings.SplitSeq(match[2], "|") {
				if !strings.HasPrefix(text, "$") && !slices.Contains(values[match[1]], text) {
					t.Errorf("%s: the label %s is never %q", query, match[1], text)
				}
			}
		}
		for _, label := range wanted {
			if values[label] == nil {
				t.Errorf("%s: %s has no label %s", query, selected[1], label)
			}
		}
	}
}

func parseMetrics(scrape string) exported {
	metrics := exported{}
	for line := range strings.Lines(scrape) {
		sample := selector.FindStringSubmatch(line)
		if sample == nil || strings.HasPrefix(line, "#") {
			continue
		}
		if metrics[sample[1]] == nil {
			metrics[sample[1]] = map[string][]string{}
		}
		values := metrics[sample[1]]
		for _, label := range matcher.FindAllStringSubmatch(sample[2], -1) {
			values[label[1]] = append(values[label[1]], label[2])
		}
	}
	return metrics
}

// newRunner returns a configuration with a destination for alerts, and a job that is due every second.
func newRunner(t *testing.T) *job.Runner {
	webhook := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(webhook.Close)
	dir := t.TempDir()
	for name, text := range map[string]string{
		"a.csv": "id\n1\n",
		"b.csv": "id\n2\n",
		"reconcile.yaml": `
listen: 127.0.0.1:0
alerts: {ops: {webhook: "` + webhook.URL + `"}}
jobs: {j: {schedule: "@every 1s", source: a.csv, target: b.csv, key: [id]}}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	cfg, err := config.Load(filepath.Join(dir, "reconcile.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	return &job.Runner{Config: cfg, OpenFile: dialects.OpenFile}
}

// scrapeAfterARun returns the metrics of a daemon that has made a run.
func scrapeAfterARun(t *testing.T) string {
	runner := newRunner(t)
	ran, markRan := context.WithTimeout(t.Context(), time.Minute)
	defer markRan()
	core, logs := observer.New(zap.InfoLevel)
	log := zap.New(core, zap.Hooks(func(entry zapcore.Entry) error {
		if entry.Message == "run finished" {
			markRan()
		}
		return nil
	}))
	ended := make(chan error, 1)
	go func() {
		defer markRan()
		ended <- daemon.Run(t.Context(), daemon.Options{
			Load: func() (*job.Runner, error) { return runner, nil },
			Log:  log,
		})
	}()
	t.Cleanup(func() {
		if err := <-ended; err != nil {
			t.Error(err)
		}
	})
	<-ran.Done()
	if logs.FilterMessage("run finished").Len() == 0 {
		t.Fatalf("the daemon made no run: %v", logs.All())
	}
	address := logs.FilterMessage("daemon started").All()[0].ContextMap()["dashboard"].(string)
	response, err := http.Get(address + "/metrics")
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return string(body)
}
