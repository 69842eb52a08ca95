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
)

// The catalogue shows an account only what its privileges reach. This file finds the cascades beyond that.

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
