// Package deploy_test checks each deployment file with its own tool.
package deploy_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile/daemon/access"
)

// check runs a tool, which must succeed. Without the tool the test is skipped, or fails when CI=true.
func check(t *testing.T, tool string, args ...string) string {
	t.Helper()
	if _, err := dialecttest.DependOn("."); err != nil {
		t.Fatal(err)
	}
	out, err := exec.CommandContext(t.Context(), dialecttest.Program(t, tool), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", tool, err, out)
	}
	return string(out)
}

func read(t *testing.T, file string) []byte {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func setVariables(t *testing.T) {
	t.Setenv("SOURCE_URL", "postgres://app@db1/shop")
	t.Setenv("TARGET_URL", "mysql://app@db2/shop")
	t.Setenv("RECONCILE_TOKEN", "token")
}

func TestContainerConfigs(t *testing.T) {
	setVariables(t)
	for _, file := range []string{"docker/reconcile.yaml", "kubernetes/base/reconcile.yaml"} {
		cfg, err := config.Load(file)
		if err == nil {
			err = access.CheckExposure(cfg)
		}
		if err != nil {
			t.Error(err)
		}
	}
}

func TestPrometheus(t *testing.T) {
	check(t, "promtool", "check", "config", "prometheus/prometheus.yml")
	check(t, "promtool", "test", "rules", "prometheus/rules_test.yml")
}

func TestSystemd(t *testing.T) {
	// The tool wants the program to exist.
	text := strings.ReplaceAll(string(read(t, "systemd/reconcile.service")), "/usr/bin/reconcile", "/bin/true")
	unit := filepath.Join(t.TempDir(), "reconcile.service")
	if err := os.WriteFile(unit, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	if warnings := check(t, "systemd-analyze", "verify", unit); strings.Contains(warnings, "reconcile.service") {
		t.Error(warnings)
	}
}

func TestCompose(t *testing.T) {
	setVariables(t)
	check(t, "docker-compose", "--file", "docker/compose.yaml", "config")
}

func TestKubernetes(t *testing.T) {
	for folder, kind := range map[string]string{"kubernetes/daemon": "Deployment", "kubernetes/cronjob": "CronJob"} {
		if out := check(t, "kubectl", "kustomize", folder); !strings.Contains(out, "kind: "+kind) {
			t.Errorf("%s has no %s:\n%s", folder, kind, out)
		}
	}
}
