// Package sqlite is the dialect of SQLite, on ncruces/go-sqlite3.
package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/ncruces/go-sqlite3"
	sqlitedriver "github.com/ncruces/go-sqlite3/driver"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile"
)

const engine = "sqlite"

type dialect struct {
	// path is the file's absolute path.
	path string
}

// Open returns the database at an address such as sqlite:app.db, without
// opening the file. Its connections never create the file, and start with query_only on.
func Open(c reconcile.Connection) (*sqltable.Database, error) {
	_, rest, _ := strings.Cut(c.URL, ":")
	name, query, _ := strings.Cut(strings.TrimPrefix(rest, "//"), "?")
	options, err := url.ParseQuery(query)
	if err != nil || name == "" {
		return nil, errors.New("an SQLite address should read sqlite:path/to/file.db")
	}
	path, err := filepath.Abs(name)
	if err != nil {
		return nil, err
	}
	if options.Get("mode") != "ro" {
		options.Set("mode", "rw")
	}
	options["_pragma"] = append(append([]string{"busy_timeout(10000)"}, options["_pragma"]...), "query_only(1)")
	uri := url.URL{Scheme: "file", OmitHost: true, Path: filepath.ToSlash(path), RawQuery: strings.ReplaceAll(options.Encode(), "+", "%20")}
	opener, err := (&sqlitedriver.SQLite{}).OpenConnector(uri.String())
	if err != nil {
		return nil, err
	}
	return sqltable.Open(dialect{path}, connector{opener, path}, "sqlite:"+name, c), nil
}

type connector struct {
	driver.Connector
	path string
}

func (c connector) Connect(ctx context.Context) (driver.Conn, error) {
	if _, err := os.Stat(c.path); errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%w: the file %s does not exist", reconcile.ErrAbsent, c.path)
	}
	return c.Connector.Connect(ctx)
}

func (dialect) Quote(name string) string { return sqltable.QuoteWith(`"`, name) }

func (dialect) Diagnose(err error) (sqltable.Fault, bool) {
	code, ok := errors.AsType[sqlite3.ErrorCode](err)
	fault := sqltable.Fault{Code: code.Error(), Harmless: code != sqlite3.ERROR && code != sqlite3.CONSTRAINT}
	switch code {
	case sqlite3.BUSY, sqlite3.LOCKED:
		fault.Transient, fault.Advice = true, "another process is writing to the file"
	case sqlite3.CANTOPEN:
		fault.Advice = "check the path and the permissions of the file and its folder"
	default:
	}
	return fault, ok
}
