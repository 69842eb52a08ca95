package dialecttest

import (
	"net/url"
	"os"
	"strings"

	"github.com/jmoiron/sqlx"

	"github.com/reconcile/reconcile/reconcile/value"
)

// Engine is a database product.
type Engine string

// The engines.
const (
	Postgres Engine = "postgres"
	MariaDB  Engine = "mariadb"
	MySQL    Engine = "mysql"
	SQLite   Engine = "sqlite"
)

var (
	// Engines lists every engine.
	Engines = []Engine{Postgres, MariaDB, MySQL, SQLite}
	// Servers lists the engines that have a server.
	Servers = []Engine{Postgres, MariaDB, MySQL}
	// MySQLs lists the engines that speak MySQL's dialect.
	MySQLs = []Engine{MariaDB, MySQL}
)

// Variable names the environment variable that points at an existing server.
func (e Engine) Variable() string { return "RECONCILE_TEST_" + strings.ToUpper(string(e)) }

// Quote returns a name as an SQL identifier.
func (e Engine) Quote(name string) string {
	quote := recipes[e].quote
	return quote + strings.ReplaceAll(name, quote, quote+quote) + quote
}

// recipe is how to run and reach one engine.
type recipe struct {
	quote string
	// types has the column types that are not named as their kinds are.
	types map[value.Kind]string
	// escape prepares text for quoting, and binary is a literal with a %x for the bytes.
	escape *strings.Replacer
	binary string

	connect func(*url.URL) (*sqlx.DB, error)
	// client is the command line of the engine's own client. It reads SQL from standard input.
	client func(*url.URL) []string
	// folders are globs of the places for the programs, tried before the PATH.
	folders []string

	// The rest is for engines that have a server.

	// address is the administrator's URL, with a %d for the port.
	address string
	// create and each statement of drop have a %s for the name of a database.
	create string
	drop   []string
	// version is a query for the server's version.
	version string
	// setup is the command line that fills a new data folder, and serve the one that runs on it.
	setup func(data string) []string
	serve func(data string, port int) []string
	// unique lists the files of a data folder that two servers must not share.
	unique      []string
	refusesRoot bool
	stop, crash os.Signal
}

var recipes = map[Engine]recipe{
	Postgres: postgresRecipe(),
	MariaDB:  mariaDBRecipe(),
	MySQL:    mySQLRecipe(),
	SQLite:   sqliteRecipe(),
}
