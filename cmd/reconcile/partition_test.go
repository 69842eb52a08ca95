package main

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
)

func TestAnExcludedPartitionIsNotWrittenTo(t *testing.T) {
	t.Parallel()
	searchPath(t)
	source, target := dialecttest.New(t, dialecttest.Postgres), dialecttest.New(t, dialecttest.Postgres)
	const tables = "CREATE TABLE t (id int primary key) PARTITION BY RANGE (id); CREATE TABLE old PARTITION OF t " +
		"DEFAULT"
	source.Exec(tables, "INSERT INTO t VALUES (1)")
	target.Exec(tables)
	sync := exec.Command(filepath.Join(binDir, "reconcile"), "sync", source.URL, target.URL, "--tables=!o*")
	sync.Dir = t.TempDir()
	output, err := sync.CombinedOutput()
	if exitStatus(err) != 2 || !strings.Contains(string(output), "matches old") || len(target.Rows("TABLE t")) > 0 {
		t.Errorf("%v: %s", err, output)
	}
}
