package mysql

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/value"
)

const (
	mariaDBChecks = "SELECT constraint_name AS name, check_clause AS `condition` " +
		"FROM information_schema.check_constraints " +
		"WHERE constraint_schema = %s AND table_name = %s"
	mySQLChecks = "SELECT constraint_name AS name, check_clause AS `condition` " +
		"FROM information_schema.check_constraints " +
		"JOIN information_schema.table_constraints USING (constraint_schema, constraint_name) " +
		"WHERE table_schema = %s AND table_name = %s AND constraint_type = 'CHECK' AND enforced = 'YES'"
	// errNoCatalogue comes from a server that is older than CHECK constraints.
	errNoCatalogue = 1109
)

// garbled matches what the catalogue may not show as it was declared.
var garbled = regexp.MustCompile(`[^ -~]|[\\?]`)

// checks returns the CHECK constraints that mean the same for literals as for the table's columns.
func checks(ctx context.Context, s *sqltable.Session, r *sqltable.Relation) ([]sqltable.Check, error) {
	query, server := mySQLChecks, parseVersion(r.Version)
	switch {
	case server.mySQL5:
		return nil, nil
	case server.mariaDB:
		query = mariaDBChecks
	}
	var declared, usable []sqltable.Check
	err := s.Select(ctx, &declared, fmt.Sprintf(query, quoteText(r.Schema), quoteText(r.Name)))
	if err != nil && errorNumber(err) != errNoCatalogue {
		return nil, err
	}
	for _, check := range declared {
		if !server.mariaDB {
			check.Condition = strings.ReplaceAll(check.Condition, `\'`, "'")
		}
		for _, c := range r.Columns {
			if strings.Contains(check.Condition, c.Quoted) {
				check.Columns = append(check.Columns, c.Name)
			}
		}
		if !garbled.MatchString(check.Condition) &&
			!slices.ContainsFunc(check.Columns, func(name string) bool { return !likeLiteral(r.Column(name)) }) {
			usable = append(usable, check)
		}
	}
	return usable, nil
}

// likeLiteral reports whether a column compares as a literal of its value does, which a date or an enum does not.
func likeLiteral(c *sqltable.Column) bool {
	return (c.Type.Kind == value.Number || c.Type.Kind == value.Bool || c.Type.Kind == value.Text) &&
		c.Base != "enum" &&
		c.Base != "year"
}
