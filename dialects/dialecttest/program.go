package dialecttest

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
)

// ErrUnavailable marks a program that is not installed.
var ErrUnavailable = errors.New("not installed; `make tools` gets it")

// CacheDir returns a path in the folder where `make tools` puts programs.
func CacheDir(path string) string {
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(os.Getenv("HOME"), ".cache"))
	return filepath.Join(cache, "reconcile", path)
}

// FindProgram looks for a program in the folders, which are globs, then among
// those of `make tools`, then on the PATH.
func FindProgram(name string, folders ...string) (string, error) {
	for _, folder := range slices.Concat(folders, []string{CacheDir("*/bin")}) {
		if found, _ := filepath.Glob(filepath.Join(folder, name)); len(found) > 0 {
			return slices.Max(found), nil // The newest version.
		}
	}
	for _, path := range []string{name, "/usr/sbin/" + name} {
		if found, err := exec.LookPath(path); err == nil {
			return found, nil
		}
	}
	return "", fmt.Errorf("%s is %w", name, ErrUnavailable)
}

// Program is [FindProgram] for a test, which is skipped without the program, or fails when CI=true.
func Program(t testing.TB, name string, folders ...string) string {
	t.Helper()
	skipIfShort(t, name)
	path, err := FindProgram(name, folders...)
	require(t, err)
	return path
}

// Program finds one of the engine's own programs.
func (e Engine) Program(name string) (string, error) {
	if folder := os.Getenv(e.Variable() + "_BIN"); folder != "" {
		return exec.LookPath(filepath.Join(folder, name))
	}
	path, err := FindProgram(name, recipes[e].folders...)
	if target, _ := filepath.EvalSymlinks(path); name == "mysqld" && filepath.Base(target) == "mariadbd" {
		return "", fmt.Errorf("MySQL is %w", ErrUnavailable)
	}
	return path, err
}

// skipIfShort skips a test that needs a server or another program, under the flag -short.
func skipIfShort(t testing.TB, needed string) {
	t.Helper()
	if testing.Short() {
		t.Skipf("-short leaves out the tests that need %s", needed)
	}
}

// require ends the test on an error. Outside CI, a missing program only skips it.
func require(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, ErrUnavailable) && os.Getenv("CI") != "true" {
		fmt.Fprintf(os.Stderr, "SKIPPED %s: %v\n", t.Name(), err)
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
}
