package trino

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/value"
)

// remoteEngine writes SQL for the database behind a connector.
type remoteEngine interface {
	quote(name string) string
	// describe returns a query with a [remoteColumn] for each column of a table.
	describe(schema, table string) string
	// project says how to select a column, to which the connector gives the type t.
	project(c remoteColumn, t sqlType) projection
}

// remoteEngines is by the connector's name.
var remoteEngines = map[string]remoteEngine{mariaDB: remoteMySQL{}, mySQL: remoteMySQL{}, postgreSQL: remotePostgres{}}

// remoteColumn is a column as the remote database describes it.
type remoteColumn struct {
	Name, Type, Charset string
	// Size is the width of a bit string, or the declared decimals of a float. It is -1 where there is none.
	Size int
}

// projection is how one column is selected in a pass-through query.
type projection struct {
	// value is remote SQL for the column as filters see it. If it is the bare column, Trino can push filters down.
	// If it is empty, filters see exact, cast to the column's type.
	value string
	// isUTF8 is set when value gives text as bytes.
	isUTF8 bool
	// newType is set when value corrects a loss, and is then the column's Trino type.
	newType string
	// exact is set when no Trino type holds every value. It is remote SQL for the value as text, which is what is
	// compared. For a text column it gives bytes: UTF-8, or rawTextMarker and the stored bytes.
	exact string
}

// rawTextMarker, which UTF-8 never has, precedes text that has no exact equivalent in Unicode.
const rawTextMarker = 0xFF

var errHiddenColumn = errors.New("it is hidden by Trino: connect to the database directly, or ignore the column")

// usePassThrough has a table read by a query that the remote database runs, if any of its columns needs that.
// remoteName is the remote schema and table, with a dot between.
func (d dialect) usePassThrough(
	ctx context.Context, s *sqltable.Session, table *sqltable.Relation, remoteName string,
) error {
	engine := remoteEngines[d.connectorName()]
	schema, name := splitRemoteName(remoteName, table.Schema)
	var remoteColumns []remoteColumn
	err := s.Select(ctx, &remoteColumns, "SELECT * FROM "+d.passThrough(engine.describe(schema, name)))
	if err != nil {
		return err
	}
	var query passThroughQuery
	needed := false
	for _, remote := range remoteColumns {
		c := table.Column(strings.ToLower(remote.Name))
		if c == nil {
			hidden := newColumn(strings.ToLower(remote.Name), "varchar", true)
			hidden.Unreadable = errHiddenColumn
			table.Columns = append(table.Columns, hidden)
			continue
		}
		p := engine.project(remote, parseType(c.Type.Native))
		if p.newType != "" {
			*c = *newColumn(c.Name, p.newType, c.Nullable)
		}
		if p.exact != "" {
			d.readExactColumn(c)
		}
		needed = needed || p.newType != "" || p.exact != ""
		query.add(c, p)
	}
	if len(remoteColumns) != len(table.Columns) {
		return fmt.Errorf("the remote catalogue does not list every column of %s", remoteName)
	}
	if needed {
		remoteQuery := "SELECT " + list(query.remote) + " FROM " + engine.quote(schema) + "." + engine.quote(name)
		table.From = fmt.Sprintf("(SELECT %s FROM %s) AS %s",
			list(query.local), d.passThrough(remoteQuery), d.Quote(table.Name))
	}
	return nil
}

// splitRemoteName splits at the first dot that is not part of the schema's name.
func splitRemoteName(remoteName, trinoSchema string) (schema, table string) {
	parts := strings.Split(remoteName, ".")
	schemaParts := min(strings.Count(trinoSchema, ".")+1, len(parts))
	return strings.Join(parts[:schemaParts], "."), strings.Join(parts[schemaParts:], ".")
}

// passThrough returns a FROM item for the rows of a query that the remote database runs.
func (d dialect) passThrough(remoteQuery string) string {
	return "TABLE(" + d.Quote(d.catalog) + ".system.query(query => " + quoteText(remoteQuery) + "))"
}

// passThroughQuery holds the select lists of the remote query, and of the Trino query around it.
type passThroughQuery struct{ remote, local []string }

func (q *passThroughQuery) add(c *sqltable.Column, p projection) {
	var exact string
	if p.exact != "" {
		exact = q.selectRemote(p.exact)
		q.local = append(q.local, exact+" AS "+c.Read)
	}
	var filtered string
	switch {
	case p.value == "":
		filtered = parseExact(c, exact)
	case p.isUTF8:
		filtered = "from_utf8(" + q.selectRemote(p.value) + ")"
	default:
		filtered = q.selectRemote(p.value)
	}
	// A connector does not always give a column the same type in a query as in its table.
	q.local = append(q.local, cast(filtered, c.Type.Native)+" AS "+c.Quoted)
}

// selectRemote adds an expression to the remote query, and returns its alias.
func (q *passThroughQuery) selectRemote(expression string) string {
	alias := fmt.Sprint("c", len(q.remote))
	q.remote = append(q.remote, expression+" AS "+alias)
	return alias
}

// exactColumn returns the identifier of the extra column that holds a projection's exact value.
func exactColumn(c *sqltable.Column) string { return dialect{}.Quote(c.Name + " (exact)") }

// readExactColumn has c read from its exactColumn.
func (d dialect) readExactColumn(c *sqltable.Column) {
	c.Read, c.Normalize = exactColumn(c), nil
	kind := c.Type.Kind
	switch {
	case kind == value.Text:
		c.MixedKinds = true
		c.Normalize = func(raw []byte) value.Value {
			if len(raw) > 0 && raw[0] == rawTextMarker {
				return value.Value{Kind: value.Binary, Bytes: raw[1:]}
			}
			return value.Value{Kind: kind, Bytes: raw}
		}
	case kind.Dated() && d.zeroDatesNull:
		// The remote database would not find a zero date by IS NULL.
		c.Nullable, c.Findable = true, false
		c.Normalize = func(raw []byte) value.Value {
			if len(bytes.Trim(raw, "0-:. ")) == 0 {
				return value.Value{}
			}
			return value.Value{Kind: kind, Bytes: raw}
		}
	}
}

// parseExact returns SQL that casts a projection's exact value to the column's type.
// The result is NULL or wrong for a value that the type cannot hold.
func parseExact(c *sqltable.Column, exact string) string {
	switch c.Type.Kind {
	case value.Text:
		exact = "from_utf8(" + exact + ")"
	case value.Instant:
		exact += " || ' UTC'"
	default:
	}
	return "TRY_" + cast(exact, c.Type.Native)
}
