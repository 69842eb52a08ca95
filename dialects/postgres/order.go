package postgres

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/value"
)

// collation is a row of pg_collation, with the members of every version.
type collation struct {
	Provider  string `json:"collprovider"`
	Collate   string `json:"collcollate"`
	Locale    string `json:"colllocale"`
	ICULocale string `json:"colliculocale"`
	ICURules  string `json:"collicurules"`
	Version   string `json:"collversion"`
	// Deterministic collations order strings by their bytes where the locale sees no difference.
	Deterministic bool `json:"collisdeterministic"`
}

// databaseLocale is the default collation, from pg_database.
type databaseLocale struct {
	Provider      string `json:"datlocprovider"`
	Collate       string `json:"datcollate"`
	Locale        string `json:"datlocale"`
	ICULocale     string `json:"daticulocale"`
	ICURules      string `json:"daticurules"`
	Version       string `json:"datcollversion"`
	Deterministic bool   `json:"-"`
}

func (t *typeCatalogue) orders(c *sqltable.Column, collationID int64) []string {
	switch kind := c.Type.Kind; {
	case c.Base == "enum":
		return []string{fmt.Sprintf("postgres enum %q", c.Labels)}
	case kind == value.Text:
		return t.textOrders(c, t.Collations[collationID])
	case kind == value.Number && (c.Type.IntegerBits > 0 || c.Base == "numeric"):
		return []string{sqltable.OrderNumbers}
	case kind == value.Other && slices.Contains([]string{"inet", "cidr", "macaddr", "macaddr8"}, c.Base):
		return []string{"postgres " + c.Base}
	case kind == value.Bool:
		return []string{"postgres bool"}
	}
	return sqltable.NaturalOrders(c.Type.Kind)
}

func (t *typeCatalogue) textOrders(c *sqltable.Column, coll collation) []string {
	if coll.Provider == "d" {
		actual := coll.Version
		coll = collation(t.Database)
		coll.Version, coll.Deterministic = cmp.Or(actual, coll.Version), true
	}
	c.Collation = cmp.Or(coll.Locale, coll.ICULocale, coll.Collate)
	// Other types have comparisons of their own: char(n) ignores the spaces at the end, and citext the case.
	plain := c.Base == "text" || c.Base == "varchar"
	family := c.Base
	if plain {
		family = "text"
	}
	libc := coll.Provider == "" || coll.Provider == "c"
	locale := strings.ToLower(strings.ReplaceAll(coll.Collate, "-", ""))
	switch {
	case coll.Provider == "b", libc && (locale == "c" || locale == "posix"):
		if plain && t.Encoding == "UTF8" {
			return []string{sqltable.OrderCodePoints}
		}
		return []string{fmt.Sprint("postgres bytes ", family, " ", t.Encoding)}
	case libc && coll.Version == "":
		// The library's version is not recorded, so only the same build of the server is trusted.
		coll.Version = t.Platform
	case !libc:
		locale = cmp.Or(coll.Locale, coll.ICULocale, locale)
	}
	return []string{
		fmt.Sprintln(engine, family, t.Encoding, libc, locale, coll.ICURules, coll.Version, coll.Deterministic),
	}
}

// findable leaves out the types for which a foreign value could make the statement fail.
func findable(c *sqltable.Column) bool {
	switch c.Type.Kind {
	case value.Text:
		return c.Charset == "UTF8"
	case value.Number:
		return c.Type.IntegerBits > 0 || c.Base == "numeric"
	case value.Bool, value.Binary, value.UUID, value.Date, value.Timestamp, value.Instant, value.Time:
		return true
	default:
		return false
	}
}
