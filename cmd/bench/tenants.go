package main

import (
	"fmt"
	"io"
	"log"
	"net/url"

	"github.com/reconcile/reconcile/dialects/dialecttest"
)

const tenantCount = 200

// tenant is the tables that each tenant has.
var tenant = shape{name: "tenant", columns: orders.columns, key: "id", tables: 10}

// tenancy is how a benchmark's tenants are kept apart. It is the key of a glob in for_each.
type tenancy string

const (
	byDatabase tenancy = "databases"
	bySchema   tenancy = "schemas"
)

func tenantBenchmarks() []benchmark {
	tenants := func(name, engine string, rows int, t tenancy) benchmark {
		b := diff("tenants/"+name, tenant, rows, engine, engine, equal).withTool(t.job())
		b.tenancy = t
		return b
	}
	// Each number of rows has its own database, so the one with the schemas is not the template of the others.
	return []benchmark{
		tenants("postgres-schemas", postgres, 51, bySchema),
		tenants("postgres-databases", postgres, 50, byDatabase),
		tenants("mariadb", mariadb, 50, byDatabase),
	}
}

// job returns the tool that compares every tenant in one job.
func (t tenancy) job() tool {
	script := func(locs []location) string {
		var connections [2]string
		for side, loc := range locs {
			connections[side] = loc.url
			if t == byDatabase {
				u := loc.parsedURL()
				server := url.URL{Scheme: u.Scheme, User: u.User, Host: u.Host}
				connections[side] = server.String() + "/{{t}}" + []string{"", "_copy"}[side] + "?" + u.RawQuery
			}
		}
		tables := map[tenancy][2]string{bySchema: {"#{{t}}.*", "#{{t}}_copy.*"}}[t]
		config := fmt.Sprintf(`connections: {a: {url: %q, max_connections: 8}, b: {url: %q, max_connections: 8}}
jobs: {j: {for_each: {t: {from: a, %s: "%s_t???"}}, source: "a%s", target: "b%s"}}`,
			connections[0], connections[1], t, locs[0].db.Name, tables[0], tables[1])
		return "echo " + quote(config) + " >job.yaml; reconcile run -c job.yaml --format json"
	}
	check := func(out io.Reader, locs []location) error {
		return reportsCounts(out, counts{Equal: locs[0].rows}, tenantCount*tenant.tables)
	}
	return tool{name: "reconcile", script: script, check: check}
}

// ensure gives each tenant a copy of the source's tables, and one of the target's, unless an earlier run has.
func (t tenancy) ensure(h *harness, locs []location) error {
	const marker = "tenants_are_whole"
	if _, err := locs[0].db.SQL.Exec("SELECT * FROM " + marker); err == nil {
		return nil
	}
	log.Printf("generating %d tenants", tenantCount)
	for n := range tenantCount {
		for side, loc := range locs {
			name := fmt.Sprintf("%s_t%03d%s", locs[0].db.Name, n, []string{"", "_copy"}[side])
			admin := h.servers[serverKind{engine: loc.db.Engine}].Admin
			if t == bySchema {
				admin = loc.db.SQL
			}
			for _, statement := range t.copyStatements(loc, name) {
				if _, err := admin.Exec(statement); err != nil {
					return err
				}
			}
		}
	}
	_, err := locs[0].db.SQL.Exec("CREATE VIEW " + marker + " AS SELECT 1 AS yes; " +
		map[tenancy]string{bySchema: "ANALYZE", byDatabase: "SELECT 1"}[t])
	return err
}

// copyStatements returns those that make one tenant from the tables of a location.
func (t tenancy) copyStatements(loc location, name string) []string {
	statements := []string{"DROP DATABASE IF EXISTS " + name, "CREATE DATABASE " + name}
	from, copyTable := loc.db.Name, "CREATE TABLE %s LIKE %s; INSERT INTO %[1]s SELECT * FROM %[2]s;"
	switch {
	case t == bySchema:
		statements = []string{"DROP SCHEMA IF EXISTS " + name + " CASCADE", "CREATE SCHEMA " + name}
		from, copyTable = "public", "CREATE TABLE %s (LIKE %s INCLUDING ALL); INSERT INTO %[1]s TABLE %[2]s;"
	case loc.db.Engine == dialecttest.Postgres:
		return []string{statements[0], statements[1] + " TEMPLATE " + loc.db.Name}
	}
	tables := ""
	for n := range tenant.tables {
		table := fmt.Sprint(".", loc.table, "_", n)
		tables += fmt.Sprintf(copyTable, name+table, from+table)
	}
	return append(statements, tables)
}
