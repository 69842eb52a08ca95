package dialects

import (
	"context"
	"fmt"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile"
)

// listingChecker is a dialect whose catalogue hides tables from an account without privileges on them.
type listingChecker interface {
	CheckListing(ctx context.Context, s *sqltable.Session, schema string) error
}

// checkedDatabase is a database that can tell whether its lists of tables are complete.
type checkedDatabase struct {
	*sqltable.Database
	checker listingChecker
}

// withListingCheck gives a database the method CheckListing, if its dialect has one.
func withListingCheck(db *sqltable.Database) reconcile.Database {
	checker, ok := db.Dialect().(listingChecker)
	if !ok {
		return db
	}
	return checkedDatabase{db, checker}
}

// CheckListing fails unless [reconcile.Database.Tables] is shown to list every table of a schema.
func (d checkedDatabase) CheckListing(ctx context.Context, schema string) error {
	err := d.Session(ctx, false, func(s *sqltable.Session) error { return d.checker.CheckListing(ctx, s, schema) })
	if err != nil {
		return fmt.Errorf("%s: %w", d, err)
	}
	return nil
}
