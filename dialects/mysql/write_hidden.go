package mysql

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// The catalogue shows an account only what its privileges reach. This file finds what a write can set off beyond that.

const errNeedsPrivilege = 1227

// InnoDB lists every foreign key of the server, with the bits 1 to 8 of its type for the actions that cascade
// or set NULL. MariaDB and MySQL 5.7 spell the names there as in file names, and give the list another name.
const (
	mySQLCascades = `SELECT for_name FROM information_schema.innodb_foreign
		WHERE type & 15 <> 0 AND LOWER(ref_name) = LOWER(CONCAT(%s, '/', %s))`
	mariaDBCascades = `SELECT CONCAT_WS('/',
			CONVERT(CONVERT(BINARY SUBSTRING_INDEX(for_name, '/', 1) USING filename) USING utf8mb4),
			CONVERT(CONVERT(BINARY SUBSTRING_INDEX(for_name, '/', -1) USING filename) USING utf8mb4))
		FROM information_schema.innodb_sys_foreign WHERE type & 15 <> 0
		AND LOWER(ref_name) = LOWER(CONVERT(CONCAT(BINARY CONVERT(%s USING filename), '/',
			BINARY CONVERT(%s USING filename)) USING ascii))`
	// MySQL 5.7 cannot convert those names, so the client does.
	mySQL5Cascades = `SELECT for_name FROM information_schema.innodb_sys_foreign
		WHERE type & 15 <> 0 AND LOWER(ref_name) REGEXP LOWER('^%s/%s$')`
)

// findHiddenChildren sets UnknownChildren unless it can prove that no table cascades from this
// one but those among its Children.
func (d dialect) findHiddenChildren(
	ctx context.Context,
	s *sqltable.Session,
	r *sqltable.Relation,
	found *sqltable.Constraints,
) error {
	server, query, spell := parseVersion(r.Version), mySQLCascades, quoteText
	switch {
	case server.mariaDB:
		query = mariaDBCascades
	case server.mySQL5:
		query, spell = mySQL5Cascades, fileNamePattern
	}
	var children []string
	err := s.Select(ctx, &children, fmt.Sprintf(query, spell(r.Schema), spell(r.Name)))
	if errorNumber(err) == errNeedsPrivilege {
		return checkSeesAll(ctx, s, found,
			"GRANT PROCESS ON *.*, which shows every foreign key, or GRANT SELECT ON *.*")
	}
	for _, child := range children {
		schema, name, _ := strings.Cut(child, "/")
		if server.mySQL5 {
			if strings.Contains(fileNameEscape.ReplaceAllString(child, ""), "@") {
				return checkSeesAll(ctx, s, found, "GRANT SELECT ON *.*") // The name cannot be read.
			}
			schema, name = fromFileName(schema), fromFileName(name)
		}
		table := d.Quote(schema) + "." + d.Quote(name)
		if !slices.ContainsFunc(found.Children, func(key sqltable.ForeignKey) bool { return key.Table == table }) {
			found.UnknownChildren = fmt.Errorf(
				"a write could cascade into %[1]s, which the account cannot see: GRANT SELECT ON %[1]s", table)
		}
	}
	return err
}

// In a file name, a character other than an ASCII letter, a digit or "_" is "@" and four hex digits. Most other
// letters are instead "@" and two characters from a table of the server's. A name that Windows reserves ends in "@@@".
var (
	fileNameEscape  = regexp.MustCompile(`@[0-9a-f]{4}|@@@`)
	fileNameEscaped = regexp.MustCompile(`\W`)
)

// fileNamePattern returns a regular expression for a name as a file name. It may also match names that differ from it
// in letters beyond ASCII.
func fileNamePattern(name string) string {
	return fileNameEscaped.ReplaceAllStringFunc(name, func(character string) string {
		r, _ := utf8.DecodeRuneInString(character)
		if r < utf8.RuneSelf {
			return fmt.Sprintf("@%04x", r)
		}
		return fmt.Sprintf("@(%04x|..)", r)
	}) + "(@@@)?"
}

// fromFileName undoes the escapes that fileNameEscape matches.
func fromFileName(name string) string {
	return fileNameEscape.ReplaceAllStringFunc(name, func(escape string) string {
		code, err := strconv.ParseUint(escape[1:], 16, 16)
		if err != nil {
			return ""
		}
		return string(rune(code))
	})
}

// checkSeesAll sets UnknownChildren, with some advice, unless the account may read every database.
// Only such an account is told that one does not exist.
func checkSeesAll(ctx context.Context, s *sqltable.Session, found *sqltable.Constraints, advice string) error {
	var exceptions bool
	if err := s.Conn.GetContext(ctx, &exceptions, "SELECT 0 /*!80016 OR @@partial_revokes */"); err != nil {
		return err
	}
	_, err := s.ColumnTypes(ctx, "`no such database`.`no such table`")
	if number := errorNumber(err); exceptions || number != errNoSuchTable && number != errNoSuchDatabase {
		found.UnknownChildren = errors.New(
			"a write could cascade into a database that the account cannot see: " + advice)
	}
	return nil
}

// findTriggers notes the triggers that the intended writes would fire.
func findTriggers(
	ctx context.Context,
	s *sqltable.Session,
	r *sqltable.Relation,
	plan dataset.WritePlan,
	found *sqltable.Constraints,
) error {
	var triggers []struct{ Event, Body string }
	err := s.Select(ctx, &triggers,
		fmt.Sprintf(`SELECT event_manipulation AS event, IFNULL(action_statement, '') AS body
		FROM information_schema.triggers WHERE event_object_schema = %s AND event_object_table = %s`,
			quoteText(r.Schema), quoteText(r.Name)))
	kinds := map[string]dataset.Operation{"INSERT": dataset.Insert, "UPDATE": dataset.Update, "DELETE": dataset.Delete}
	for _, trigger := range triggers {
		if plan.Operations&kinds[trigger.Event] != 0 {
			found.Triggered, found.Triggers = true, found.Triggers+trigger.Body+"\n"
		}
	}
	// MariaDB lists a table's triggers to any account that may write to it. MySQL wants the TRIGGER privilege.
	if err != nil || len(triggers) > 0 || parseVersion(r.Version).mariaDB || plan.DryRun || plan.Script {
		return err
	}
	if err := s.Exec(ctx, "SET SESSION TRANSACTION READ WRITE"); err != nil {
		return err
	}
	found.Triggered = opensOtherTables(ctx, s, r, plan)
	return restore(ctx, s, repeatableRead+readOnly)
}

// opensOtherTables reports whether the intended writes may use more tables than their own. To plan
// a statement the server locks and unlocks every table that its triggers use, and counts that.
func opensOtherTables(ctx context.Context, s *sqltable.Session, r *sqltable.Relation, plan dataset.WritePlan) bool {
	own := func(statement string, uses int) bool {
		var before, after struct {
			Name  string `db:"Variable_name"`
			Calls int    `db:"Value"`
		}
		const status = "SHOW SESSION STATUS LIKE 'Handler_external_lock'"
		err := errors.Join(s.Conn.GetContext(ctx, &before, status), s.Exec(ctx, "EXPLAIN "+statement),
			s.Conn.GetContext(ctx, &after, status))
		return err == nil && after.Calls-before.Calls == 2*uses
	}
	for _, probe := range probes(r, plan) {
		if own(probe.statement, probe.uses) {
			continue
		}
		// The first try may also have read the data dictionary.
		if !own(probe.statement, probe.uses) {
			return true
		}
	}
	return false
}

// probe is a statement that is only explained, with the number of times that it uses its table.
type probe struct {
	statement string
	uses      int
}

// probes returns one for each kind of intended write, on a column that it sets.
func probes(r *sqltable.Relation, plan dataset.WritePlan) (all []probe) {
	var inserted, updated string
	for i, name := range plan.Selection.Columns {
		if c := r.Column(name); !c.Generated {
			inserted = c.Quoted
			if slices.Contains(plan.Updated, i) {
				updated = c.Quoted
			}
		}
	}
	if plan.Operations&dataset.Insert != 0 {
		all = append(all, probe{
			fmt.Sprintf("INSERT INTO %[1]s (%[2]s) SELECT %[2]s FROM %[1]s WHERE 1 = 0", r.From, inserted), 2,
		})
	}
	if plan.Operations&dataset.Update != 0 && updated != "" {
		all = append(all, probe{fmt.Sprintf("UPDATE %[1]s SET %[2]s = %[2]s", r.From, updated), 1})
	}
	if plan.Operations&dataset.Delete != 0 {
		all = append(all, probe{"DELETE FROM " + r.From, 1})
	}
	return all
}
