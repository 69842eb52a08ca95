package postgres

import (
	"errors"
	"fmt"
	"math"
	"time"

	"github.com/lib/pq"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

const engine = "postgres"

// settings fixes everything that changes how values are printed or which rows are seen. They last for one
// transaction, so none leaks to another client of a connection pooler. With row_security off, a policy that
// would hide rows raises an error.
const settings = `SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO, MDY'; SET LOCAL IntervalStyle = postgres; ` +
	`SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = hex; SET LOCAL lc_monetary = 'C'; ` +
	`SET LOCAL row_security = off; SET LOCAL jit = off; SET LOCAL max_parallel_workers_per_gather = 0`

type dialect struct {
	lockWait time.Duration
}

// limitLockWaits returns the statement that limits each of a transaction's waits for a lock. The floor lets the
// server's own short locks pass, such as that on extending a table.
func limitLockWaits(wait time.Duration) string {
	const least = 100 * time.Millisecond
	return fmt.Sprint("SET LOCAL lock_timeout = ", min(max(wait, least).Milliseconds(), math.MaxInt32))
}

// Open returns the database at a postgres:// URL, without connecting.
func Open(c dataset.Connection) (*sqltable.Database, error) {
	c.URL = hostsAsOptions(c.URL)
	address, err := sqltable.ParseAddress(c)
	if err != nil {
		return nil, err
	}
	given, err := resolve(address.URL)
	if err != nil {
		return nil, err
	}
	keepAlive, err := given.takeKeepAlive()
	if err != nil {
		return nil, err
	}
	config, err := given.config()
	if err != nil {
		return nil, err
	}
	d, connect := dialect{sqltable.LockWait(c)}, sqltable.Connector(connector{
		config: config, stall: address.Stall, keepAlive: keepAlive, password: c.NewPassword, hosts: &hostChoice{},
	}.connect)
	if len(config.Runtime) > 0 || config.Options != "" {
		connect = sqltable.WithholdOptions(d, connect)
	}
	return sqltable.Open(d, connect, given.shown(address.URL.Scheme, config), c), nil
}

func (dialect) Quote(name string) string { return sqltable.QuoteWith(`"`, name) }

func (dialect) Diagnose(err error) (sqltable.Fault, bool) {
	answer, ok := errors.AsType[*pq.Error](err)
	if !ok {
		return sqltable.Fault{}, false
	}
	fault := sqltable.Fault{Code: string(answer.Code) + " (" + answer.Code.Name() + ")"}
	switch answer.Code.Class() {
	case "08", "40": // Connections; conflicts with recovery or with other transactions.
		fault.QuotesNoValue, fault.Transient = true, true
	case "28":
		fault.QuotesNoValue = true
		fault.Advice = "check the user and the password, " +
			"which may come from the URL, password_file, password_command, PGPASSWORD or ~/.pgpass"
	case "25", "3D", "3F", "42", "53", "55", "57":
		fault.QuotesNoValue = true
	}
	switch answer.Code {
	case "57P01", "57P02", "57P03", "57P05", "53300": // Shutting down, starting up, or full.
		fault.Transient = true
	case "55P03", "40P01":
		fault.Locked, fault.Transient, fault.Advice = true, true, "look for its holder in pg_locks"
	case "08P01": // PgBouncer gives this code to everything, a refused login included.
		fault.Transient = !loginRefusal.MatchString(answer.Message)
	case "42601":
		fault.Malformed = true
	case "0A000": // Among the unsupported features is a WITH clause that writes, inside a subquery.
		fault.Malformed = answer.Routine == "analyzeCTE" || answer.Routine == "transformWithClause"
	case "3D000":
		fault.Advice = "check the database's name in the URL"
	case "3F000":
		fault.Advice = "check the schema's name, or create it"
	case "42501":
		fault.Advice = "grant the account this privilege"
		if answer.Routine == "check_enable_rls" {
			fault.Advice = "the rows that it hides cannot be compared: use an account with BYPASSRLS"
		}
	}
	return fault, true
}
