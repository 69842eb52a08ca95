package dialects

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/dialects/mysql"
	"github.com/reconcile/reconcile/dialects/postgres"
	"github.com/reconcile/reconcile/dialects/sqlite"
	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/dialects/trino"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// engines is by URL scheme.
var engines = map[string]func(dataset.Connection) (*sqltable.Database, error){
	"postgres":   postgres.Open,
	"postgresql": postgres.Open,
	"mysql":      mysql.Open,
	"mariadb":    mysql.Open,
	"sqlite":     sqlite.Open,
	"trino":      trino.Open,
}

// OpenDatabase returns the database that a connection's URL names. It connects on first use.
func OpenDatabase(c dataset.Connection) (dataset.Database, error) {
	scheme, _, _ := strings.Cut(c.URL, ":")
	open, known := engines[strings.ToLower(scheme)]
	if !known {
		// Text that is not a URL may be a password from start to end, so none of it is quoted.
		return nil, fmt.Errorf(
			"a database URL must start with one of the schemes %s",
			strings.Join(slices.Sorted(maps.Keys(engines)), ", "),
		)
	}
	db, err := open(c)
	if err != nil {
		return nil, err
	}
	return db, nil
}
