package dialects_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/reconcile"
)

// record is a row of a [randomTable]. A ref of 0 is NULL.
type record struct {
	tenant, id, code, ref, flag, v int
	// at is NULL or a time, spelt as in SQL.
	at string
}

const (
	recordColumns = "tenant, id, code, ref, flag, v, at"
	mostIDs       = 24
	// The rows on which a trigger fires are logged under their id plus a multiple of logStride.
	logStride = 1000
	// The shared filter selects the rows whose v is below sharedBound.
	sharedBound = 8
	recentTime  = "'2024-06-01 00:00:00'"
)

var (
	sinceCutoff = time.Date(2024, 6, 1, 0, 0, 0, 0, time.UTC)
	recordTimes = []string{recentTime, recentTime, "'2024-05-31 23:59:59'", "NULL"}
)

// sequence numbers a table's id. Only PostgreSQL and MariaDB have a start or a step other than 1.
type sequence struct {
	name        string
	start, step int
}

// randomTable is a table of both sides. Only the target has its partitions, foreign key, triggers and sequence.
type randomTable struct {
	name   string
	number int
	// paired is unset for a table that the run leaves out.
	paired bool

	// shared and since say whether the pair has those filters.
	shared, since bool
	// hiddenFlag is, for each side, the flag that its own filter leaves out, or 0 for no such filter.
	hiddenFlag [2]int
	// defaultTenant is set where the target's key is (tenant, id), and the pair has only the rows of tenant 1.
	defaultTenant int

	partitioned, triggered bool
	inherits               *randomTable
	sequence               *sequence
	// parent is the table that ref refers to, by its code or else by its id, with an action such as CASCADE.
	parent *randomTable
	byCode bool
	action string

	rows [2][]record
}

// randomDatabase is a random schema with the rows of both sides, and the options of a run.
type randomDatabase struct {
	*rand.Rand
	engines pairing
	// tables has parents before their children, and last the log that the triggers fill.
	tables         []*randomTable
	log            *randomTable
	update, delete bool
}

func newRandomDatabase(seed, stream uint64, engines pairing) *randomDatabase {
	d := &randomDatabase{Rand: rand.New(rand.NewPCG(seed, stream)), engines: engines}
	d.update, d.delete = !d.oneIn(4), !d.oneIn(4)
	for number := range 3 + d.IntN(3) {
		tb := &randomTable{name: fmt.Sprint("r", number), number: number, paired: number == 0 || !d.oneIn(5)}
		d.chooseFilters(tb)
		d.chooseStorage(tb)
		d.tables = append(d.tables, tb)
		d.chooseForeignKey(tb)
		d.chooseRows(tb)
	}
	d.log = &randomTable{name: "log", paired: true}
	d.tables = append(d.tables, d.log)
	return d
}

func (d *randomDatabase) oneIn(n int) bool { return d.IntN(n) == 0 }

func (d *randomDatabase) chooseFilters(tb *randomTable) {
	if d.oneIn(4) {
		return
	}
	tb.shared, tb.since = d.oneIn(2), d.oneIn(3)
	tb.hiddenFlag = [2]int{max(d.IntN(5)-2, 0), max(d.IntN(5)-2, 0)}
	if d.oneIn(4) {
		tb.defaultTenant = []int{1, 1, 1, 2}[d.IntN(4)]
	}
}

func (d *randomDatabase) chooseStorage(tb *randomTable) {
	engine := d.engines[1]
	tb.triggered = d.oneIn(4)
	if engine == dialecttest.Postgres && tb.number > 0 && tb.defaultTenant == 0 && d.oneIn(2) {
		base := d.tables[d.IntN(tb.number)]
		if !base.partitioned && base.defaultTenant == 0 {
			tb.inherits, tb.sequence = base, base.sequence
			return
		}
	}
	tb.partitioned = engine != dialecttest.SQLite && d.oneIn(4)
	if tb.defaultTenant == 0 && d.oneIn(2) {
		tb.sequence = &sequence{name: tb.name + "_ids", start: 1, step: 1}
		if hasSequences(engine) {
			tb.sequence.start, tb.sequence.step = 1+d.IntN(mostIDs), 1+d.IntN(5)
		}
	}
}

func hasSequences(engine dialecttest.Engine) bool {
	return engine == dialecttest.Postgres || engine == dialecttest.MariaDB
}

// chooseForeignKey may make the table refer to itself. Only PostgreSQL has foreign keys on partitioned tables.
func (d *randomDatabase) chooseForeignKey(tb *randomTable) {
	parent := d.tables[d.IntN(len(d.tables))]
	partitions := tb.partitioned || parent.partitioned
	if d.oneIn(4) || parent.defaultTenant > 0 || partitions && d.engines[1] != dialecttest.Postgres {
		return
	}
	tb.parent, tb.byCode = parent, !parent.partitioned && d.oneIn(3)
	tb.action = []string{"NO ACTION", "CASCADE", "CASCADE", "SET NULL"}[d.IntN(4)]
}

func (d *randomDatabase) chooseRows(tb *randomTable) {
	for id := 1; id <= mostIDs; id++ {
		versions := [2]record{d.newRecord(tb, id)}
		versions[1] = versions[0]
		if d.oneIn(2) {
			versions[1] = d.edit(versions[0], d.newRecord(tb, id))
		}
		for n, r := range versions {
			// The source has no constraints, and keeps a few rows without a parent.
			if tb.parent != nil && !tb.findsParent(r, tb.parent.rows[n]) && (n == 1 || !d.oneIn(4)) {
				r.ref = 0
			}
			if !d.oneIn(4) {
				tb.rows[n] = append(tb.rows[n], r)
			}
		}
		if tb.defaultTenant > 0 && d.oneIn(2) {
			other := d.newRecord(tb, id)
			other.tenant, other.ref = 2, 0
			tb.rows[1] = append(tb.rows[1], other)
		}
	}
}

// newRecord returns a row whose code no other id can have, and which refers to a lower id, if to any.
func (d *randomDatabase) newRecord(tb *randomTable, id int) record {
	r := record{tenant: 1, id: id, code: id, flag: d.IntN(5), v: d.IntN(10), at: recordTimes[d.IntN(len(recordTimes))]}
	if d.oneIn(4) {
		r.code += mostIDs
	}
	if tb.parent != nil && !d.oneIn(3) {
		r.ref = d.IntN(id)
	}
	return r
}

// edit gives a row some of another's values.
func (d *randomDatabase) edit(r, other record) record {
	switch d.IntN(4) {
	case 0:
		r.v, r.at = other.v, other.at
	case 1:
		r.flag, r.ref = other.flag, other.ref
	case 2:
		r.code = other.code
	default:
		return other
	}
	return r
}

// refersTo reports whether a row of the table refers to a row of its parent.
func (tb *randomTable) refersTo(child, parent record) bool {
	if tb.byCode {
		return child.ref == parent.code
	}
	return child.ref == parent.id
}

// findsParent reports whether a row satisfies the table's foreign key.
func (tb *randomTable) findsParent(r record, parents []record) bool {
	return r.ref == 0 || slices.ContainsFunc(parents, func(parent record) bool { return tb.refersTo(r, parent) })
}

// create makes the empty tables of the source (side 0) or the target (side 1).
func (d *randomDatabase) create(db *dialecttest.DB, side int) {
	for _, tb := range d.tables {
		if side == 0 {
			db.Exec(tb.sourceDefinition(db.Engine))
		} else {
			db.Exec(d.targetDefinition(tb)...)
		}
	}
	for _, tb := range d.tables {
		if side == 1 && tb.triggered {
			db.Exec(tb.triggers(db.Engine)...)
		}
	}
}

func (tb *randomTable) columns(engine dialecttest.Engine, id string) string {
	at := "timestamp"
	if slices.Contains(my, engine) {
		at = "datetime"
	}
	return fmt.Sprintf("tenant int NOT NULL DEFAULT %d, id %s, code int NOT NULL DEFAULT 0, ref int, "+
		"flag int NOT NULL DEFAULT 0, v int NOT NULL DEFAULT 0, at %s", max(tb.defaultTenant, 1), id, at)
}

func (tb *randomTable) sourceDefinition(engine dialecttest.Engine) string {
	if tb.inherits != nil && engine == dialecttest.Postgres {
		return fmt.Sprintf("CREATE TABLE %s (PRIMARY KEY (id)) INHERITS (%s)", tb.name, tb.inherits.name)
	}
	return fmt.Sprintf("CREATE TABLE %s (%s)", tb.name, tb.columns(engine, "int PRIMARY KEY"))
}

func (d *randomDatabase) targetDefinition(tb *randomTable) (statements []string) {
	engine, id, key := d.engines[1], "int NOT NULL", "PRIMARY KEY (id)"
	switch s := tb.sequence; {
	case tb == d.log:
		key = ""
	case tb.defaultTenant > 0:
		key = "PRIMARY KEY (tenant, id)"
	case s == nil || tb.inherits != nil:
	case hasSequences(engine):
		statements = []string{fmt.Sprintf("CREATE SEQUENCE %s INCREMENT BY %d START WITH %d", s.name, s.step, s.start)}
		id += " DEFAULT " + s.next(engine)
	case engine == dialecttest.MySQL:
		id += " AUTO_INCREMENT"
	default:
		id, key = "integer PRIMARY KEY AUTOINCREMENT", ""
	}
	parts := append([]string{tb.columns(engine, id), key}, d.constraints(tb)...)
	var storage string
	switch {
	case tb.inherits != nil:
		parts, storage = parts[1:], "INHERITS ("+tb.inherits.name+")"
	case tb.partitioned && engine == dialecttest.Postgres:
		storage = fmt.Sprintf(`PARTITION BY RANGE (id);
			CREATE TABLE %[1]s_low PARTITION OF %[1]s FOR VALUES FROM (0) TO (%[2]d);
			CREATE TABLE %[1]s_high PARTITION OF %[1]s DEFAULT`, tb.name, mostIDs/2)
	case tb.partitioned:
		storage = "PARTITION BY HASH (id) PARTITIONS 2"
	}
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	return append(statements, fmt.Sprintf("CREATE TABLE %s (%s) %s", tb.name, strings.Join(parts, ", "), storage))
}

func (s *sequence) next(engine dialecttest.Engine) string {
	if engine == dialecttest.Postgres {
		return "nextval('" + s.name + "')"
	}
	return "nextval(" + s.name + ")"
}

func (d *randomDatabase) constraints(tb *randomTable) (constraints []string) {
	if slices.ContainsFunc(d.tables, func(child *randomTable) bool { return child.parent == tb && child.byCode }) {
		constraints = append(constraints, "UNIQUE (code)")
	}
	if tb.parent == nil {
		return constraints
	}
	column := "id"
	if tb.byCode {
		column = "code"
	}
	return append(constraints, fmt.Sprintf(
		"FOREIGN KEY (ref) REFERENCES %s (%s) ON DELETE %[3]s ON UPDATE %[3]s", tb.parent.name, column, tb.action))
}

// The events of a trigger, as the log's v has them.
const (
	onInsert = iota
	onUpdate
	onDelete
)

// logEntry is the row that the table's triggers add to the log for an event on a row.
func (tb *randomTable) logEntry(event, id int) record {
	return record{tenant: 1, id: tb.number*logStride + id, v: event, at: "NULL"}
}

func (tb *randomTable) triggers(engine dialecttest.Engine) (statements []string) {
	for event, verb := range []string{onInsert: "INSERT", onUpdate: "UPDATE", onDelete: "DELETE"} {
		version := "NEW"
		if event == onDelete {
			version = "OLD"
		}
		body := fmt.Sprintf("INSERT INTO log (id, v) VALUES (%d + %s.id, %d)", tb.number*logStride, version, event)
		statements = append(statements, triggerDefinition(engine, verb, tb.name, body))
	}
	return statements
}

// load replaces the rows of a side with those that it starts with.
func (d *randomDatabase) load(db *dialecttest.DB, side int) {
	var statements []string
	for _, tb := range slices.Backward(d.tables) {
		statements = append(statements, "UPDATE "+tb.name+" SET ref = NULL", "DELETE FROM "+tb.name)
	}
	for _, tb := range d.tables {
		var values []string
		for _, r := range tb.rows[side] {
			values = append(values, fmt.Sprintf("(%d, %d, %d, NULLIF(%d, 0), %d, %d, %s)",
				r.tenant, r.id, r.code, r.ref, r.flag, r.v, r.at))
		}
		if values != nil {
			statements = append(statements, "INSERT INTO "+tb.name+" VALUES "+strings.Join(values, ", "))
		}
	}
	db.Exec(strings.Join(append(statements, "DELETE FROM log"), ";\n"))
}

// drop empties a side's database for the next seed. The log goes last, as SQLite may fire triggers to drop a table.
func (d *randomDatabase) drop(db *dialecttest.DB) {
	for _, tb := range slices.Backward(slices.Concat([]*randomTable{d.log}, d.tables[:len(d.tables)-1])) {
		db.Exec("DROP TABLE IF EXISTS " + tb.name)
		if tb.sequence != nil && tb.inherits == nil && hasSequences(db.Engine) {
			db.Exec("DROP SEQUENCE IF EXISTS " + tb.sequence.name)
		}
	}
}

// pairs returns the tables that the run has, as a job on whole databases would pair them.
func (d *randomDatabase) pairs(source, target reconcile.Database, write *reconcile.WriteOptions) []reconcile.Pair {
	var pairs []reconcile.Pair
	for _, tb := range d.paired() {
		pair := reconcile.Pair{
			Name: tb.name, OneOfMany: true, Key: []string{"id"}, ChunkRows: 2 + 3*tb.number, Write: write,
			Source: reconcile.Input{Dataset: source.Table("", tb.name), Where: tb.ownFilter(0)},
			Target: reconcile.Input{Dataset: target.Table("", tb.name), Where: tb.ownFilter(1)},
		}
		if tb.shared {
			pair.Where = fmt.Sprint("v < ", sharedBound)
		}
		if tb.since {
			pair.Since = &reconcile.Since{Column: "at", Cutoff: sinceCutoff}
		}
		if tb.defaultTenant > 0 {
			pair.Ignore = []string{"tenant"}
		}
		pairs = append(pairs, pair)
	}
	return pairs
}

func (d *randomDatabase) paired() []*randomTable {
	return slices.DeleteFunc(slices.Clone(d.tables), func(tb *randomTable) bool { return !tb.paired })
}

func (tb *randomTable) ownFilter(side int) string {
	var conditions []string
	if tb.hiddenFlag[side] > 0 {
		conditions = append(conditions, fmt.Sprint("flag <> ", tb.hiddenFlag[side]))
	}
	if side == 1 && tb.defaultTenant > 0 {
		conditions = append(conditions, "tenant = 1")
	}
	return strings.Join(conditions, " AND ")
}

// String describes the schema and the run, for a test that has failed.
func (d *randomDatabase) String() string {
	lines := []string{fmt.Sprintf("update %v, delete %v", d.update, d.delete)}
	for _, tb := range d.tables {
		lines = append(lines, d.targetDefinition(tb)...)
		lines = append(lines, fmt.Sprintf("\tpaired %v, triggers %v, since %v, shared filter %v, source %q, target %q",
			tb.paired, tb.triggered, tb.since, tb.shared, tb.ownFilter(0), tb.ownFilter(1)))
	}
	return strings.Join(lines, "\n")
}
