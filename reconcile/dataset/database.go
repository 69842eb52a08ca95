package dataset

import (
	"context"
	"time"

	"github.com/reconcile/reconcile/reconcile/value"
)

// Connection says how to reach a database.
type Connection struct {
	// URL is an address without its #table. It may hold a password.
	URL string
	// Password replaces the URL's when set.
	Password string
	// NewPassword, if set, gives the password for each new connection to PostgreSQL, MySQL or MariaDB.
	NewPassword func(context.Context) (string, error)
	// MaxConnections caps the pool. 0 is the engine's default.
	MaxConnections int
	// SharesLimitWith, if set, is an open database whose MaxConnections is to cap this pool and its own together.
	SharesLimitWith Database
	// MaxLag fails the work on a replica that is further behind, after a pause if the work has begun. It is also the
	// longest wait for a replica to reach its leader's position. 0 sets no limit on lag, and waits for a minute.
	MaxLag time.Duration
	// MaxLoad pauses the work while the server has more active sessions, not counting this pool's. 0 sets no limit.
	MaxLoad int
	// MaxLockWait is the longest wait for a lock. 0 is [DefaultLockWait].
	MaxLockWait time.Duration
	// Pauses, if set, is told when the work pauses. A run's progress meter serves.
	Pauses PauseObserver
	// Zone is the time zone of times that are stored without one, and the zone in which filters run. If it is nil,
	// such times are taken as UTC, and filters run in the server's own zone.
	Zone *time.Location
	// ZeroDatesNull reads MySQL's zero dates as NULL.
	ZeroDatesNull bool
	// Trace, if set, is told of each statement once it has ended. It is called from several goroutines.
	Trace func(Statement)
}

// Statement is an SQL statement that has been run.
type Statement struct {
	// Database is the address, with no secret in it.
	Database string
	// SQL may hold the values of rows.
	SQL    string
	Took   time.Duration
	Failed bool
}

// Database is a pool of connections, shared by its datasets. It connects on
// first use, and may remember the catalogue until it is closed.
type Database interface {
	// String is the database's address, with no secret in it.
	String() string
	// Tables lists the names, without their schema, of the tables in a schema, or
	// for "" those that need none. Views and the partitions of a table are left out.
	Tables(ctx context.Context, schema string) ([]string, error)
	// AllTables lists the tables of every schema. It returns [errors.ErrUnsupported]
	// where the address stands for one schema, as a MySQL database does.
	AllTables(ctx context.Context) ([]TableName, error)
	// Table returns a table or view, which need not exist. An empty schema is the default one.
	Table(schema, name string) Dataset
	// Query returns the result of one SELECT statement.
	Query(sql string) Dataset
	// Close closes the connections. The database's datasets cannot be used afterwards.
	Close() error
}

// ViewLister is a [Database] that can name its views and other relations that are not plain tables, so that a
// comparison of whole databases can say what it did not compare.
type ViewLister interface {
	// Views lists the relations that [Database.Tables] leaves out for a schema. With allSchemas set, it lists those
	// that [Database.AllTables] leaves out.
	Views(ctx context.Context, schema string, allSchemas bool) ([]Omission, error)
}

// ServerLister is a [Database] that can name what lies beside and within it. Each list is in order, and leaves out
// the server's own entries. An engine that has no such thing returns [errors.ErrUnsupported].
type ServerLister interface {
	// Databases lists those of the server that the account can see.
	Databases(ctx context.Context) ([]string, error)
	// Schemas lists the names that may stand before a table's.
	Schemas(ctx context.Context) ([]string, error)
	// Partitions lists those of a schema's tables that [Database.Tables] leaves out as partitions of others.
	Partitions(ctx context.Context, schema string) ([]string, error)
}

// Omission is a view or a table of a whole database that was not compared.
type Omission struct {
	// Name starts with the schema where the name alone does not find it.
	Name string `json:"name"`
	// Kind is a noun such as "view", "materialized view", "foreign table" or "excluded table".
	Kind string `json:"kind"`
}

// TableName is a table's full name.
type TableName struct {
	Schema, Name string
	// Visible is set if Name finds the table without its schema.
	Visible bool
}

// RowWriter writes rows that all have the same columns to a file or a stream.
type RowWriter interface {
	// Write adds one row.
	Write(value.Cells) error
	// Commit finishes the output. A file appears under its name only now.
	Commit() error
	// Close releases the writer, and discards a file that was not committed.
	Close() error
}
