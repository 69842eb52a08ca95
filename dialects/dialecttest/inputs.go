package dialecttest

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
)

// DependOn tells `go test` that the test's result depends on some files and folders, and returns all their files.
// It sees only what the test's own process looks at, and would otherwise give a cached pass after a change to a file
// that another program reads.
func DependOn(paths ...string) (files []string, err error) {
	for _, root := range paths {
		err := filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				files = append(files, path)
				_, err = os.Stat(path)
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}

// DependOnSource is [DependOn] for the code of the module whose folder is root.
func DependOnSource(root string) (files []string, err error) {
	paths := []string{"go.mod", "go.sum", "cmd", "config", "deploy", "dialects", "reconcile"}
	for i, path := range paths {
		paths[i] = filepath.Join(root, path)
	}
	return DependOn(paths...)
}

// BuildCommand builds reconcile into a folder, from the module whose folder is root.
func BuildCommand(root, folder string) error {
	if _, err := DependOnSource(root); err != nil {
		return err
	}
	build := exec.Command("go", "build", "-ldflags=-s -X main.version=v0.0.0-test", "-o", folder, "./cmd/reconcile")
	build.Dir = root
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("go build: %w\n%s", err, out)
	}
	return nil
}
