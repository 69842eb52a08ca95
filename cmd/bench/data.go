package main

import (
	"fmt"
	"strings"
)

// shape describes a generated table, by SQL expressions that PostgreSQL evaluates for each row number i.
type shape struct {
	name string
	// columns is a select list. Every shape also gets a status column.
	columns string
	// key is the primary key, if there is one.
	key string
	// tables is the number of copies, numbered after the name, for a whole database.
	tables int
	// view puts a view in front of the table, and partitions divides it by a hash of the key. Only PostgreSQL has them.
	view       bool
	partitions int
	// shards is the number of further tables among which PostgreSQL divides the rows, by their shard column.
	shards int
	// postgresAfter and mysqlAfter are statements that complete the table, in which %s is its name.
	postgresAfter, mysqlAfter string
}

// orderColumns, with the id and the status, make 9 columns and about 116 bytes a row.
const orderColumns = `(i::bigint * 7919 % 500000)::int customer_id, i % 20 + 1 quantity,
	(left(md5(i::text), 24) || '@example.com')::varchar(60) email,
	(i::bigint * 104729 % 1000000 / 100.0)::numeric(12,2) amount,
	i % 3 > 0 paid, date '2020-01-01' + i % 1500 due, timestamp '2020-01-01' + i * interval '7.000123 s' created_at`

const serial = "i::bigint + 1 id, "

var (
	orders  = shape{name: "orders", columns: serial + orderColumns, key: "id"}
	many    = shape{name: "many", columns: orders.columns, key: "id", tables: 500}
	uuidKey = shape{name: "uuid_key", columns: "md5(i::text)::uuid id, " + orderColumns, key: "id"}
	textKey = shape{name: "text_key", columns: "left(md5(i::text), 16)::varchar(16) id, " + orderColumns, key: "id"}
	icuKey  = shape{
		name:    "icu_key",
		columns: `left(md5(i::text), 16)::varchar(16) COLLATE "und-x-icu" id, ` + orderColumns,
		key:     "id",
	}
	composite = shape{
		name:    "composite_key",
		columns: "CASE WHEN i % 100 = 0 THEN i % 700 ELSE 300 END tenant, " + orders.columns,
		key:     "tenant, id",
	}
	// european has a comma in every email, which CSV must quote, and its dates day first.
	european = shape{
		name: "european",
		columns: strings.NewReplacer(
			"(left(md5(i::text), 24) ||", "('Lee, ' || left(md5(i::text), 19) ||",
			"date '2020-01-01' + i % 1500", "to_char(date '2020-01-01' + i % 1500, 'DD/MM/YYYY')",
			"timestamp '2020-01-01' + i * interval '7.000123 s'",
			"to_char(timestamp '2020-01-01' + i * interval '7 s', 'DD/MM/YYYY HH24:MI:SS')",
		).Replace(orders.columns),
		key: "id",
	}
	keyless = shape{name: "no_key", columns: orders.columns}
	floats  = shape{
		name:    "floats",
		columns: serial + "sin(i) a, sqrt(i) b, i / 7::float8 c, cos(i)::real d, ln(i + 1) e",
		key:     "id",
	}
	documents = shape{
		name:    "documents",
		columns: serial + "jsonb_build_object('n', i, 'tags', array[i % 7, i % 11], 'text', md5(i::text)) body",
		key:     "id",
	}
	blobs = shape{
		name: "blobs",
		columns: serial + "(SELECT string_agg(sha512(int4send(i) || int4send(j)), '') " +
			"FROM generate_series(1, 16384) j) body",
		key: "id",
	}
)

func wideShape() shape {
	columns := "i::bigint + 1 id"
	for n := 1; n < 100; n++ {
		columns += fmt.Sprintf(", i + %[1]d n%[1]d, ('v' || i %% (%[1]d * 100))::varchar(9) s%[1]d", n)
	}
	return shape{name: "wide", columns: columns, key: "id"}
}

// drift is how a table differs from the original: by so many changed rows and
// so many missing ones, evenly spread.
type drift struct {
	name             string
	changed, missing int
}

// amended is the status of the changed rows, and of no other.
const amended = "amended"

var (
	original = drift{name: "original"}
	equal    = drift{name: "equal"}
)

func sparse(rows int) drift     { return drift{"sparse", min(50, rows/20), min(50, rows/20)} }
func dense(rows int) drift      { return drift{"dense", rows / 200, rows / 200} }
func everyRow(rows int) drift   { return drift{name: "changed", changed: rows} }
func allMissing(rows int) drift { return drift{name: "empty", missing: rows} }

// dataset describes generated rows: their shape, their number, their drift, and the engine or file format that
// stores them.
type dataset struct {
	shape shape
	rows  int
	drift drift
	// store is an engine, or a file's extension.
	store string
	// smallCache puts it in a PostgreSQL server of its own, whose cache is a sixth of the usual table.
	smallCache bool
}

func (d dataset) in(store string) dataset  { d.store = store; return d }
func (d dataset) with(drift drift) dataset { d.drift = drift; return d }

// database names the database that holds the dataset, so that a table has one name on both sides.
func (d dataset) database() string { return fmt.Sprintf("reconcile_bench_%d_%s", d.rows, d.drift.name) }

// Of some evenly spaced rows, each lies at gap/offset in its gap, so that changed and missing rows do not coincide.
const changedOffset, missingOffset = 4, 2

// chooses reports whether row i is among count evenly spaced rows.
func (d dataset) chooses(i, count, offset int) bool {
	return count > 0 && i%(d.rows/count) == d.rows/count/offset && i < d.rows/count*count
}

// query selects the dataset's rows.
func (d dataset) query() string {
	// chosen is [dataset.chooses] in SQL.
	chosen := func(count, offset int) string {
		if count == 0 {
			return "false"
		}
		gap := d.rows / count
		return fmt.Sprintf("(i %% %d = %d AND i < %d)", gap, gap/offset, gap*count)
	}
	return fmt.Sprintf(
		`SELECT %s, (CASE WHEN %s THEN '%s' ELSE (array['open', 'paid', 'shipped'])[i %% 3 + 1] END)::varchar(12) status
		FROM generate_series(0, %d) i WHERE NOT %s`,
		d.shape.columns,
		chosen(d.drift.changed, changedOffset),
		amended,
		d.rows-1,
		chosen(d.drift.missing, missingOffset),
	)
}
