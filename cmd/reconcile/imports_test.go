package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/reconcile/reconcile/"

// mayImport is the direction of every import among our packages. Commands may import any.
var mayImport = func() map[string][]string {
	core := []string{"reconcile", "reconcile/value"}
	coreAnd := func(others ...string) []string { return slices.Concat(core, others) }
	engines := []string{"dialects/postgres", "dialects/mysql", "dialects/sqlite", "dialects/trino"}
	rules := map[string][]string{
		"config":            nil,
		"deploy":            nil,
		"reconcile/value":   {"reconcile/internal/ascii"},
		"reconcile":         {"reconcile/value", "reconcile/internal/infer"},
		"reconcile/report":  core,
		"reconcile/alert":   coreAnd("reconcile/report"),
		"reconcile/history": coreAnd("reconcile/report"),
		"reconcile/job":     coreAnd("config", "reconcile/report", "reconcile/internal/infer"),
		"reconcile/daemon": coreAnd(
			"config", "reconcile/job", "reconcile/report", "reconcile/alert", "reconcile/history"),
		"dialects/sqltable":    core,
		"dialects/dialecttest": core,
		"dialects":             coreAnd(append(engines, "dialects/sqltable", "dialects/files")...),
	}
	rules["reconcile/internal/ascii"] = nil
	rules["reconcile/internal/infer"] = []string{"reconcile/value", "reconcile/internal/ascii"}
	// File formats import what they share, and never each other.
	const files = "dialects/files/internal/"
	rules["dialects/files"] = coreAnd(files + "codec")
	rules[files+"codec"] = core
	rules[files+"grid"] = coreAnd(files + "codec")
	rules[files+"xmltext"] = coreAnd(files + "codec")
	rules[files+"filetest"] = coreAnd("dialects/files", "dialects/dialecttest")
	for _, format := range []string{"csvfile", "jsonfile", "parquetfile", "xlsxfile", "xmlfile"} {
		rules[files+format] = coreAnd(files+"codec", files+"grid", files+"xmltext")
		rules["dialects/files"] = append(rules["dialects/files"], files+format)
	}
	for _, engine := range engines {
		rules[engine] = coreAnd("dialects/sqltable")
	}
	return rules
}()

func TestImportsRunOneWay(t *testing.T) {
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
		for _, path := range paths[1:] {
			if imported, ours := strings.CutPrefix(path, module); ours && !slices.Contains(allowed, imported) {
				t.Errorf("%s must not import %s", importer, imported)
			}
		}
	}
}
