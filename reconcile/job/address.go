package job

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// The errors of this file quote no part of an address, which may hold a password.

var (
	labelPattern = regexp.MustCompile(`^([\pL\pN_.-]+)=(.+)$`)
	// A scheme has two letters or more, so that C:\data.csv is a file.
	scheme    = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+]+:`)
	serverURL = regexp.MustCompile(`^\w+://`)
	fileURL   = regexp.MustCompile(`(?i)^(sqlite:)(?://)?([^?]+)(.*)$`)
	// A password with a bare /, ? or # ends the URL's host early, and the rest of it would be shown as a name.
	unescapedPassword = regexp.MustCompile(`^\w+://[^/?#]*:[^/?#]*(/[^?#]*@|[/?][^=#]*@)`)
	credential        = regexp.MustCompile(`(?i):.*@|(password|pwd)\s*=`)
	namePart          = regexp.MustCompile("^(?:\"((?:[^\"]|\"\")+)\"|`((?:[^`]|``)+)`|([^\"`.@]+))(?:\\.|$)")
)

var (
	errPassword = errors.New("malformed URL: in a password, write # as %23, / as %2F, ? as %3F, @ as %40 and % as %25")
	errTable    = errors.New(
		`after the # want table or schema.table, with "double quotes" around a name that holds . or @; ` +
			`in a password, write # as %23`,
	)
)

// table is the schema and table that an address names after its #.
type table struct {
	// name is empty where the address gives none.
	schema, name string
	// all is set for * and schema.*.
	all bool
	// glob is set if the table or its schema has a wildcard, and no quotes. Only a source is read as one.
	glob bool
}

// parseTable reads table or schema.table. Either name may be quoted as in SQL.
func parseTable(fragment string) (table, error) {
	if strings.HasSuffix(fragment, ".") {
		return table{}, errTable
	}
	var t table
	quotesWildcard := false
	for parts := 0; fragment != ""; parts++ {
		part := namePart.FindStringSubmatch(fragment)
		if part == nil || parts == 2 || t.all {
			return table{}, errTable
		}
		fragment = fragment[len(part[0]):]
		t.schema = t.name
		t.name = strings.ReplaceAll(part[1], `""`, `"`) + strings.ReplaceAll(part[2], "``", "`") + part[3]
		t.all = part[3] == "*"
		t.glob = (t.glob || hasWildcard(part[3])) && !t.all && !quotesWildcard
		quotesWildcard = hasWildcard(part[1] + part[2])
		if t.all {
			t.name = ""
		}
	}
	t.glob = t.glob && !quotesWildcard
	return t, nil
}

// cutLabel splits label=address. The path of an existing file is never split, so date=2024/part.csv can be a path.
func cutLabel(address, dir string) (label, rest string) {
	match := labelPattern.FindStringSubmatch(address)
	if match != nil && !credential.MatchString(match[1]+"=") {
		if path, _, exists := cutFile(address, dir); !exists && !namesParts(path) {
			return match[1], match[2]
		}
	}
	return "", address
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

// databaseFile returns the path in a SQLite URL, and "" for any other URL.
func databaseFile(url string) string {
	parts := fileURL.FindStringSubmatch(url)
	if parts != nil {
		return parts[2]
	}
	return ""
}

// checkURL refuses a URL that is malformed in a way that might reveal its password. It returns the URL, with a
// relative SQLite path resolved against dir.
func checkURL(url, dir string) (string, error) {
	parts := fileURL.FindStringSubmatch(url)
	if parts != nil {
		return parts[1] + inDir(dir, parts[2]) + parts[3], nil
	}
	switch {
	case !serverURL.MatchString(url):
		return "", errors.New("want a URL such as postgres://user@host/db, mysql://user@host/db or sqlite:app.db")
	case unescapedPassword.MatchString(url):
		return "", errPassword
	}
	return url, nil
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
