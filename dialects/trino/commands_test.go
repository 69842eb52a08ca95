//go:build trino

package trino_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/dialects/dialecttest"
)

const daemonConfig = `state: state
listen: 127.0.0.1:0
jobs:
  regions: {schedule: "@every 1s", source: "%s", target: "%s", key: [regionkey], settle: 1ms}
`

func (c *cluster) servesEveryCommand(t *testing.T) {
	dir := t.TempDir()
	binary := filepath.Join(dir, "reconcile")
	must(t, dialecttest.BuildCommand("../..", dir))
	command := func(args ...string) *exec.Cmd {
		cmd := exec.Command(binary, args...)
		cmd.Dir = dir
		return cmd
	}
	want := func(status int, part string, args ...string) {
		t.Helper()
		cmd := command(args...)
		out, _ := cmd.CombinedOutput()
		if cmd.ProcessState.ExitCode() != status || !strings.Contains(string(out), part) {
			t.Errorf("%s exited with %d, want %d and %q:\n%s", args, cmd.ProcessState.ExitCode(), status, part, out)
		}
	}

	c.exec(t, "CREATE SCHEMA few")
	c.exec(t, "CREATE TABLE few.region AS SELECT * FROM tpch.tiny.region WHERE name <> 'ASIA'")
	all, few, own := c.url("tpch#tiny.region"), c.url("memory#few.region"), dialecttest.New(t, dialecttest.Postgres)
	want(0, "repaired", "sync", "-k", "regionkey", few, own.URL)
	want(1, "ASIA", "diff", all, own.Table("region"))
	want(0, "repaired", "sync", all, own.Table("region"))
	want(0, "equal", "diff", own.Table("region"), all)
	want(0, "ASIA", "compare", "--mode", "added", "--on", "regionkey", "few="+few, "all="+all)
	want(1, "ASIA", "diff", "--tables", "reg*", c.url("tpch#tiny.*"), c.url("memory#few.*"))

	must(t, os.WriteFile(filepath.Join(dir, "reconcile.yaml"), fmt.Appendf(nil, daemonConfig, all, few), 0o600))
	want(0, "cluster", "check")
	daemon := command("daemon")
	must(t, daemon.Start())
	t.Cleanup(func() {
		must(t, daemon.Process.Signal(os.Interrupt))
		must(t, daemon.Wait())
	})
	eventually(t, "the daemon to find the drift", func() bool {
		out, _ := command("history", "regions").Output()
		return strings.Contains(string(out), "drift")
	})
}
