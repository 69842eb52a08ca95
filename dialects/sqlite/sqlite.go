package sqlite

import (
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"github.com/ncruces/go-sqlite3"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

const engine = "sqlite"

// login finds user:password@.
var login = regexp.MustCompile(`:.*@`)

// syntaxError matches the messages of SQLite's parser, which have no error code of their own.
var syntaxError = regexp.MustCompile(`syntax error|incomplete input|unrecognized token`)

type dialect struct {
	// path is the file's absolute path.
	path     string
	lockWait time.Duration
}

// Open returns the database at an address such as sqlite:app.db, without
// opening the file. Its connections never create the file, and start with query_only on.
func Open(c dataset.Connection) (*sqltable.Database, error) {
	_, rest, _ := strings.Cut(c.URL, ":")
	name, query, _ := strings.Cut(strings.TrimPrefix(rest, "//"), "?")
	options, err := url.ParseQuery(query)
	if err != nil || name == "" || mayHoldSecret(name) {
		return nil, errors.New("an SQLite address should read sqlite:path/to/file.db, with no user or password")
	}
	path, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	d := dialect{path, sqltable.LockWait(c)}
	return sqltable.Open(d, sqltable.Connector(connector{path, options, d.lockWait}.connect), "sqlite:"+name, c), nil
}

// mayHoldSecret reports whether a path names no file, and looks like a server's address with a password.
func mayHoldSecret(path string) bool {
	_, err := os.Stat(path)
	return err != nil && (sqltable.HoldsSecret(path) || login.MatchString(path[len(filepath.VolumeName(path)):]))
}

// Quote uses backticks. SQLite, and its own client, take a name in double quotes for a string if no column has it.
func (dialect) Quote(name string) string { return sqltable.QuoteWith("`", name) }

func (dialect) Diagnose(err error) (sqltable.Fault, bool) {
	code, ok := errors.AsType[sqlite3.ErrorCode](err)
	fault := sqltable.Fault{Code: code.Error(), QuotesNoValue: code != sqlite3.ERROR && code != sqlite3.CONSTRAINT}
	switch code {
	case sqlite3.BUSY, sqlite3.LOCKED:
		fault.Locked, fault.Transient, fault.Advice = true, true, "another process has a transaction open on the file"
	case sqlite3.CANTOPEN:
		fault.Advice = "check the path and the permissions of the file and its folder"
	case sqlite3.READONLY:
		fault.Advice = "this needs write access to the file and its folder"
		if errors.Is(err, sqlite3.READONLY_ROLLBACK) {
			fault.Advice = "a write to the file was interrupted: open it once with write access, which rolls that back"
		}
	case sqlite3.ERROR:
		fault.Malformed = syntaxError.MatchString(err.Error())
		if strings.Contains(err.Error(), "no such module") {
			fault.Advice = "a trigger or view uses such a virtual table; " + knownModules
		}
	default:
	}
	return fault, ok
}
