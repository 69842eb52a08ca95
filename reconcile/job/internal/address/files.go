package address

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/naming"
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
func fileLocation(file reconcile.File) Location {
	loc := Location{File: file, Name: "stdin"}
	if file.Path != dataset.Stdin {
		loc.Name = loc.Stem()
	}
	return loc
}

// cutFile splits path#part, and reports whether the file exists. If a file's own name contains a #, that # stays in
// the path.
func cutFile(address, dir string) (path, part string, exists bool) {
	for end := len(address); end > 0; end = strings.LastIndexByte(address[:end], '#') {
		path, part = inDir(dir, address[:end]), strings.TrimPrefix(address[end:], "#")
		if isFile(path) {
			return path, part, true
		}
	}
	return path, part, false
}

func inDir(dir, path string) string {
	if dir == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

func isFile(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir()
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// namesParts reports whether a path is that of a local folder, or a glob that matches something.
func namesParts(path string) bool {
	matches, _ := filepath.Glob(path) // A malformed glob matches nothing.
	return isFolder(path) || naming.HasWildcard(path) && matches != nil
}

// IsPlainFile reports whether the location is one local file whose name gives its format, as an output must be.
func (loc Location) IsPlainFile() bool {
	path := loc.File.Path
	return loc.File.Format == "" && !strings.HasPrefix(path, s3Scheme) && !isFolder(path) &&
		(isFile(path) || !strings.ContainsAny(path, "*?"))
}

// wouldHold reports whether a new file would become one of the parts of a folder or a glob.
func (loc Location) wouldHold(path string) bool {
	parts, _ := filepath.Abs(loc.File.Path) // Without a working directory nothing can be written either.
	path, _ = filepath.Abs(path)
	for ; loc.IsFile() && path != filepath.Dir(path); path = filepath.Dir(path) {
		if name := filepath.Base(path); strings.HasPrefix(name, "_") || strings.HasPrefix(name, ".") {
			return false
		}
		if matches, _ := filepath.Match(parts, path); matches && !isFile(parts) {
			return true
		}
	}
	return false
}

// SamePath reports whether two paths are the same once they are absolute.
func SamePath(a, b string) bool {
	a, errA := filepath.Abs(a)
	b, errB := filepath.Abs(b)
	return errA == nil && errB == nil && a == b
}

// ProtectInputs fails if writing to path would replace the configuration or a file that a job reads, under whatever
// name, or would add a file to a folder that it reads.
func ProtectInputs(cfg *config.Config, job *config.Job, path string) error {
	inputs := []string{cfg.File}
	for _, dataset := range job.Datasets() {
		loc, err := Locate(cfg, dataset, job.Dir)
		if err != nil {
			continue
		}
		if path != "" && loc.wouldHold(path) {
			return fmt.Errorf("%s would become a part of %s: write to another folder", path, loc.File.Path)
		}
		inputs = append(inputs, loc.Path(), string(loc.Connection.PasswordFile))
	}
	out, err := os.Stat(path)
	if err != nil {
		return nil // There is nothing to lose, and creating the file reports any other fault.
	}
	for _, input := range inputs {
		in, err := os.Stat(input)
		if err == nil && os.SameFile(in, out) {
			return fmt.Errorf("%s is also an input, and is left alone: write to another file", path)
		}
	}
	return nil
}
