package postgres

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// fromService returns a service's parameters, from the first service file that defines it.
func fromService(service string) (parameters, error) {
	paths := serviceFiles()
	for _, path := range paths {
		p, err := readService(path, service)
		if p != nil || err != nil && !errors.Is(err, fs.ErrNotExist) {
			return p, err
		}
	}
	return nil, fmt.Errorf("the service %q is not defined in %s", service, strings.Join(paths, " or "))
}

// serviceFiles lists the user's service file, then the system's.
func serviceFiles() []string {
	home, _ := os.UserHomeDir() // Without one, the error names the path that was tried.
	own := filepath.Join(cmp.Or(home, "~"), ".pg_service.conf")
	if runtime.GOOS == "windows" {
		own = filepath.Join(os.Getenv("APPDATA"), "postgresql", ".pg_service.conf")
	}
	paths := []string{cmp.Or(os.Getenv("PGSERVICEFILE"), own)}
	folder := os.Getenv("PGSYSCONFDIR")
	if folder != "" {
		paths = append(paths, filepath.Join(folder, "pg_service.conf"))
	}
	return paths
}

// readService returns nil if the file does not define the service. Its errors quote no line, as one may be a password.
func readService(path, service string) (parameters, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the service file: %w", err)
	}
	var p parameters
	for i, line := range strings.Split(string(text), "\n") {
		line = strings.TrimSpace(line)
		name, value, valued := strings.Cut(line, "=")
		name = strings.TrimSpace(name)
		switch {
		case p == nil && strings.HasPrefix(line, "["+service+"]"):
			p = parameters{}
		case p == nil, line == "", line[0] == '#':
		case line[0] == '[':
			return p, nil
		case !valued:
			return nil, fmt.Errorf("line %d of %s should read name=value", i+1, path)
		default: // The first of several counts.
			p.set(name, cmp.Or(p[name], strings.TrimSpace(value)))
		}
	}
	return p, nil
}
