package job

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

var (
	formatPrefix = regexp.MustCompile(`^(?i)(csv|tsv|json|jsonl|ndjson|xml|parquet|xlsx):(.+)$`)
	sqliteName   = regexp.MustCompile(`(?i)\.(db|sqlite3?)$`)

	errStdinFormat = errors.New("standard input needs its format before it, as in csv:-")
)

const s3Scheme = "s3://"

// parseFile reads an address that can only be that of data files: one with a format before it, or an S3 URL.
func parseFile(address, dir string) (file reconcile.File, isFile bool) {
	if _, _, exists := cutFile(address, dir); exists {
		return file, false
	}
	if match := formatPrefix.FindStringSubmatch(address); match != nil {
		file.Format, address = strings.ToLower(match[1]), match[2]
	}
	file.Path, file.Part, _ = strings.Cut(address, "#")
	if file.Path != dataset.Stdin && !strings.HasPrefix(file.Path, s3Scheme) {
		file.Path, file.Part, _ = cutFile(address, dir)
		return file, file.Format != ""
	}
	return file, file.Format != "" || file.Path != dataset.Stdin
}

// fileLocation returns the location of a file, under the name of its stem.
func fileLocation(file reconcile.File) location {
	loc := location{file: file, name: "stdin"}
	if file.Path != dataset.Stdin {
		loc.name = loc.stem()
	}
	return loc
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// namesParts reports whether a path is that of a local folder, or a glob that matches something.
func namesParts(path string) bool {
	matches, _ := filepath.Glob(path) // A malformed glob matches nothing.
	return isFolder(path) || hasWildcard(path) && matches != nil
}

// isPlainFile reports whether the location is one local file whose name gives its format, as an output must be.
func (loc location) isPlainFile() bool {
	path := loc.file.Path
	return loc.file.Format == "" && !strings.HasPrefix(path, s3Scheme) && !isFolder(path) &&
		(isFile(path) || !strings.ContainsAny(path, "*?"))
}

// wouldHold reports whether a new file would become one of the parts of a folder or a glob.
func (loc location) wouldHold(path string) bool {
	parts, _ := filepath.Abs(loc.file.Path) // Without a working directory nothing can be written either.
	path, _ = filepath.Abs(path)
	for ; loc.isFile() && path != filepath.Dir(path); path = filepath.Dir(path) {
		if name := filepath.Base(path); strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") {
			return false
		}
		if matches, _ := filepath.Match(parts, path); matches && !isFile(parts) {
			return true
		}
	}
	return false
}
