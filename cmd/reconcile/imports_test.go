package main

import (
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
)

const module = "github.com/reconcile/reconcile/"

// core has, for each package under reconcile that does the comparing, the others that it may import.
// Any of them may also import value and naming, unless it is among the leaves.
var core = map[string]string{
	"": "dataset option drift progress state combine work resources mapping diff repair " +
		"pattern structure advice hierarchy sharing tally",
	"internal/advice":    "dataset option drift mapping",
	"internal/hierarchy": "dataset work mapping diff",
	"internal/sharing":   "dataset option work mapping diff",
	"internal/tally":     "drift mapping diff repair",
	"compose":            "dataset work",
	"combine":            "dataset option drift work resources extsort mapping load",
	"internal/repair":    "dataset option drift progress work resources extsort mapping load sizer diff undo",
	"internal/diff": "dataset option drift progress state work resources extsort mapping load sizer " +
		"pattern compose cost",
	"internal/cost":      "dataset option mapping",
	"internal/pattern":   "option drift mapping ascii",
	"internal/load":      "dataset work resources extsort mapping hashmatch infer ascii",
	"internal/mapping":   "dataset option drift work infer",
	"internal/structure": "dataset drift sqltext work mapping expr",
	"internal/expr":      "sqltext",
	"internal/hashmatch": "extsort",
	"internal/resources": "option progress extsort",
	"internal/extsort":   "work",
	"internal/work":      "dataset",
	"internal/infer":     "ascii",
	"internal/memtable":  "dataset",
	"option":             "dataset progress",
	"drift":              "",
	"state":              "dataset drift",
	"dataset":            "sqltext",
	"value":              "ascii",
}

// jobParts has, for each package under job/internal, what it may import beside config and the core's public packages.
var jobParts = map[string]string{
	"settings": "",
	"statedir": "report",
	"address":  "settings",
	"open":     "settings address compose",
	"tables":   "settings address open",
	"globs":    "settings address open statedir",
	"members":  "address open tables",
	"compare":  "settings address open report",
}

// leaves import nothing of the project.
var leaves = []string{
	"reconcile/naming", "reconcile/progress", "reconcile/internal/sizer", "reconcile/internal/undo",
	"reconcile/internal/ascii", "reconcile/sqltext", "deploy",
}

// mayImport is the direction of every import among our packages. Commands may import any.
var mayImport = func() map[string][]string {
	rules := map[string][]string{"config": {"reconcile/naming", "reconcile/sqltext"}}
	for _, leaf := range leaves {
		rules[leaf] = nil
	}
	for name, imports := range core {
		allowed := []string{"reconcile/value", "reconcile/naming"}
		for imported := range strings.FieldsSeq(imports) {
			allowed = append(allowed, "reconcile/"+imported, "reconcile/internal/"+imported)
		}
		rules[path.Join("reconcile", name)] = allowed
	}

	// What runs jobs and shows their results sees the core's public packages only.
	callers := func(others ...string) []string {
		return append(others, "reconcile", "reconcile/value", "reconcile/naming", "reconcile/dataset",
			"reconcile/option", "reconcile/combine", "reconcile/state")
	}
	rules["reconcile/internal/fixture"] = callers("dialects/files")
	rules["reconcile/browsertest"] = []string{"dialects/dialecttest"}
	rules["reconcile/internal/display"] = []string{"reconcile/value"}
	rules["reconcile/wording"] = callers("reconcile/drift", "reconcile/internal/display")
	rules["reconcile/alert"] = callers("reconcile/wording")
	rules["reconcile/alert/service"] = []string{"reconcile/alert"}
	rules["reconcile/history"] = callers("reconcile/wording")

	// The formats of a report share its view, and never import each other.
	const formats = "reconcile/report/internal/"
	rules[formats+"view"] = callers("reconcile/drift", "reconcile/wording", "reconcile/internal/display")
	rules["reconcile/report"] = callers(formats+"view", "reconcile/internal/display")
	for _, format := range []string{"textreport", "jsonreport", "csvreport", "htmlreport", "markdownreport"} {
		rules[formats+format] = callers(formats+"view", "reconcile/wording", "reconcile/internal/display")
		rules["reconcile/report"] = append(rules["reconcile/report"], formats+format)
	}

	const job = "reconcile/job/internal/"
	rules["reconcile/job"] = callers("config", "reconcile/report")
	rules["reconcile/job/starter"] = []string{"config", job + "address"}
	for name, imports := range jobParts {
		rules[job+name] = callers("config")
		for imported := range strings.FieldsSeq(imports) {
			rules[job+name] = append(rules[job+name], job+imported, "reconcile/"+imported)
		}
		rules["reconcile/job"] = append(rules["reconcile/job"], job+name)
	}
	rules["reconcile/recorder"] = callers("config", "reconcile/job", "reconcile/wording", "reconcile/alert",
		"reconcile/alert/service", "reconcile/history", "reconcile/internal/work")
	rules["reconcile/accept"] = callers("config", "reconcile/history", "reconcile/recorder")
	rules["reconcile/recorder/recordertest"] = callers("config", "dialects", "dialects/files", "dialects/dialecttest",
		"reconcile/job", "reconcile/report", "reconcile/alert", "reconcile/history", "reconcile/recorder",
		"reconcile/accept")

	// Each part of the daemon may import those before it.
	earlier := []string{
		"config", "reconcile/job", "reconcile/wording", "reconcile/alert", "reconcile/history", "reconcile/recorder",
		"reconcile/accept", "reconcile/internal/work", "reconcile/internal/display",
	}
	for _, part := range []string{
		"access", "internal/health", "internal/scheduler", "internal/metrics", "internal/api", "internal/dashboard", "",
	} {
		name := path.Join("reconcile/daemon", part)
		rules[name], earlier = callers(slices.Clone(earlier)...), append(earlier, name)
	}

	// An adapter implements package dataset, and knows nothing of comparisons.
	adapter := func(others ...string) []string {
		return append(others, "reconcile/value", "reconcile/naming", "reconcile/dataset", "reconcile/sqltext")
	}
	rules["dialects"] = adapter("dialects/sqltable", "dialects/files")
	rules["dialects/sqltable"] = adapter("dialects/watchdog")
	rules["dialects/watchdog"] = nil
	rules["dialects/dialecttest"] = adapter()
	for _, engine := range []string{"dialects/postgres", "dialects/mysql", "dialects/sqlite", "dialects/trino"} {
		rules[engine] = adapter("dialects/sqltable", "dialects/watchdog")
		rules["dialects"] = append(rules["dialects"], engine)
	}

	// File formats import what they share, and never each other.
	const files = "dialects/files/internal/"
	rules["dialects/files"] = adapter(files+"codec", files+"store")
	rules[files+"store"] = adapter(files + "codec")
	rules[files+"codec"] = adapter()
	rules[files+"grid"] = adapter(files + "codec")
	rules[files+"xmltext"] = adapter(files + "codec")
	rules[files+"filetest"] = adapter("reconcile", "dialects/files", "dialects/dialecttest")
	for _, format := range []string{"csvfile", "jsonfile", "parquetfile", "xlsxfile", "xmlfile"} {
		rules[files+format] = adapter(files+"codec", files+"grid", files+"xmltext")
		rules["dialects/files"] = append(rules["dialects/files"], files+format)
	}
	return rules
}()

func TestImportsRunOneWay(t *testing.T) {
	if _, err := dialecttest.DependOnSource("../.."); err != nil {
		t.Fatal(err)
	}
	listing, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, module+"...").Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(listing)) {
		paths := strings.Fields(line)
		importer := strings.TrimPrefix(paths[0], module)
		if strings.HasPrefix(importer, "cmd/") {
			continue
		}
		allowed, known := mayImport[importer]
		if !known {
			t.Errorf("package %s has no place in the design", importer)
		}
		for _, full := range paths[1:] {
			if imported, ours := strings.CutPrefix(full, module); ours && !slices.Contains(allowed, imported) {
				t.Errorf("%s must not import %s", importer, imported)
			}
		}
	}
}
