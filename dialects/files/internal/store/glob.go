package store

import (
	"errors"
	"path"
	"slices"
	"strings"
)

const wildcards = "*?["

// pattern is the names of a glob, from the first that has a wildcard. "**" stands for any number of folders. All that
// is below a folder which matches does too, so the empty pattern matches everything.
type pattern []string

// splitGlob returns the folder before the first wildcard, with its slash, and the rest.
func splitGlob(address string) (root string, glob pattern, err error) {
	root = address[:strings.LastIndexByte(address[:strings.IndexAny(address, wildcards)], '/')+1]
	glob = strings.Split(strings.TrimSuffix(address[len(root):], "/"), "/")
	for _, name := range glob {
		if _, err := path.Match(name, ""); err != nil {
			return "", nil, errors.New("no such file, and the name is no valid glob")
		}
	}
	return root, glob, nil
}

// match reports whether the names of a path match, and whether a path below it could.
func (p pattern) match(names []string) (matches, couldMatch bool) {
	switch {
	case len(p) == 0:
		return true, true
	case len(names) == 0:
		return false, true
	case p[0] == "**":
		matches, _ = p[1:].match(names)
		deeper, _ := p.match(names[1:])
		return matches || deeper, true
	}
	matches, _ = path.Match(p[0], names[0])
	if !matches {
		return false, false
	}
	return p[1:].match(names[1:])
}

// hides reports whether a name is that of a hidden file, or of one that a writer keeps for itself, such as _SUCCESS
// or Excel's ~$book.xlsx. A glob may ask for such names by starting like them.
func (p pattern) hides(name string) bool {
	asked := slices.ContainsFunc(p, func(glob string) bool { return glob != "" && glob[0] == name[0] })
	windows := strings.HasPrefix(name, "~$") || name == "Thumbs.db" || name == "desktop.ini"
	hadoop := strings.HasSuffix(name, "_$folder$")
	return windows || hadoop || !asked && (name[0] == '.' || name[0] == '_' && !strings.Contains(name, "="))
}

// deltaLog is the folder in which a Delta Lake table says which of its files count.
const deltaLog = "_delta_log"

var errDelta = errors.New("this is a Delta Lake table, whose files also hold deleted rows: read it through Trino")

// reachesDeltaLog reports whether a path is in the log of a Delta Lake table whose files could match.
func (p pattern) reachesDeltaLog(names []string) bool {
	at := slices.Index(names, deltaLog)
	_, couldMatch := p.match(names[:max(at, 0)])
	return at >= 0 && couldMatch
}
