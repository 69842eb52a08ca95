package address

import (
	"errors"
	neturl "net/url"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/reconcile/reconcile/reconcile/naming"
)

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

// parseTable reads table or schema.table. Either name may be quoted as in SQL.
func parseTable(fragment string) (Table, error) {
	if strings.HasSuffix(fragment, ".") {
		return Table{}, errTable
	}
	var t Table
	quotesWildcard := false
	for parts := 0; fragment != ""; parts++ {
		part := namePart.FindStringSubmatch(fragment)
		if part == nil || parts == 2 || t.All {
			return Table{}, errTable
		}
		fragment = fragment[len(part[0]):]
		t.Schema = t.Name
		t.Name = strings.ReplaceAll(part[1], `""`, `"`) + strings.ReplaceAll(part[2], "``", "`") + part[3]
		t.All = part[3] == "*"
		t.Glob = (t.Glob || naming.HasWildcard(part[3])) && !t.All && !quotesWildcard
		quotesWildcard = naming.HasWildcard(part[1] + part[2])
		if t.All {
			t.Name = ""
		}
	}
	t.Glob = t.Glob && !quotesWildcard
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

// databaseFile returns the path in a SQLite URL, and "" for any other URL.
func databaseFile(url string) string {
	parts := fileURL.FindStringSubmatch(url)
	if parts != nil {
		return parts[2]
	}
	return ""
}

// checkURL refuses a URL that is malformed in a way that might reveal its password. It returns the URL, with the
// relative paths in it resolved against dir.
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
	return withFilesIn(dir, url), nil
}

// fileOption matches an option of a server's URL that names a file.
var fileOption = regexp.MustCompile(`([?&](?:sslrootcert|sslcert|sslkey|passfile|ssl-ca|ssl-cert|ssl-key)=)([^&]+)`)

// withFilesIn resolves the relative paths among a server URL's options against dir.
func withFilesIn(dir, address string) string {
	if dir == "" || strings.Contains(address, "sslinline=") { // The options then hold the files' contents.
		return address
	}
	return fileOption.ReplaceAllStringFunc(address, func(option string) string {
		parts := fileOption.FindStringSubmatch(option)
		path, err := neturl.QueryUnescape(parts[2])
		if err != nil || path == "system" || filepath.IsAbs(path) {
			return option
		}
		return parts[1] + strings.ReplaceAll(neturl.QueryEscape(inDir(dir, path)), "+", "%20")
	})
}

var serverAndDatabase = regexp.MustCompile(`(?s)^((?i:sqlite:)|\w+://[^/?]*|)([^?]*)(.*)$`)

// SplitURL returns the parts of a connection's URL that name the server and the database, and its options. All SQLite
// files count as one server.
func SplitURL(url string) (server, database, options string) {
	parts := serverAndDatabase.FindStringSubmatch(url)
	return parts[1], parts[2], parts[3]
}

// Separator stands between the addresses of several sources.
const Separator = " + "

// Absolute returns a dataset's address with any path in it made absolute.
func Absolute(address string) string {
	if first, others, several := strings.Cut(address, Separator); several && !isFile(address) {
		return Absolute(first) + Separator + Absolute(others)
	}
	if address == "" || serverURL.MatchString(address) || formatPrefix.MatchString(address) {
		return address
	}
	rest, inSQLite := strings.CutPrefix(address, "sqlite:")
	path, _, _ := strings.Cut(rest, "#")
	whole, err := filepath.Abs(path)
	if err != nil {
		return address
	}
	if inSQLite {
		whole = "sqlite:" + whole
	}
	return whole + rest[len(path):]
}
