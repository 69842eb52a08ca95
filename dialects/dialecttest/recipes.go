package dialecttest

import (
	"cmp"
	"fmt"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/go-sql-driver/mysql"
	"github.com/jmoiron/sqlx"
	_ "github.com/lib/pq"                    // Registers "postgres".
	_ "github.com/ncruces/go-sqlite3/driver" // Registers "sqlite3".

	"github.com/reconcile/reconcile/reconcile/value"
)

func postgresRecipe() recipe {
	return recipe{
		quote:  `"`,
		types:  map[value.Kind]string{value.Binary: "bytea", value.Instant: "timestamptz", value.JSON: "jsonb"},
		escape: strings.NewReplacer("'", "''"),
		binary: `'\x%x'`,
		connect: func(u *url.URL) (*sqlx.DB, error) {
			address, query := *u, u.Query()
			query.Set("sslmode", cmp.Or(query.Get("sslmode"), "disable"))
			address.RawQuery = query.Encode()
			return sqlx.Open("postgres", address.String())
		},
		client: func(u *url.URL) []string {
			return []string{"psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=1", "--dbname=" + u.String()}
		},
		folders: []string{"/usr/lib/postgresql/*/bin"},
		address: "postgres://postgres@127.0.0.1:%d/postgres",
		create:  "CREATE DATABASE %s TEMPLATE template0 ENCODING 'UTF8'",
		drop: []string{
			"SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = '%s'",
			"DROP DATABASE IF EXISTS %s",
		},
		version: "SHOW server_version",
		setup: func(data string) []string {
			return []string{
				"initdb",
				"-D",
				data,
				"--username=postgres",
				"--auth=trust",
				"--encoding=UTF8",
				"--no-locale",
				"--no-sync",
			}
		},
		serve: func(data string, port int) []string {
			return []string{
				"postgres", "-D", data, "-p", strconv.Itoa(port), "--listen_addresses=127.0.0.1",
				"--unix_socket_directories=", "--fsync=off", "--max_connections=200",
			}
		},
		refusesRoot: true,
		stop:        syscall.SIGINT,
		// As abrupt as SIGKILL, but it ends the backends too and leaks no shared memory.
		crash: syscall.SIGQUIT,
	}
}

func mariaDBRecipe() recipe {
	r := mySQLFamily("mariadb", "mariadbd", "--character-set-server=utf8mb4", "--innodb-log-file-size=16M")
	r.setup = func(data string) []string {
		return []string{
			"mariadb-install-db", "--no-defaults", "--datadir=" + data, "--skip-test-db", "--skip-name-resolve",
			"--auth-root-authentication-method=normal", "--innodb-log-file-size=16M",
		}
	}
	return r
}

func mySQLRecipe() recipe {
	// A server passes over a loose option that it does not have, as MySQL 5.7 does these.
	const smallLog = "--loose-innodb-redo-log-capacity=32M"
	r := mySQLFamily("mysql", "mysqld", "--loose-mysqlx=OFF", "--skip-log-bin", smallLog)
	// Debian's MariaDB puts a mysqld of its own on the PATH.
	r.folders = []string{CacheDir("mysql/bin")}
	r.unique = []string{"auto.cnf"}
	r.setup = func(data string) []string {
		return []string{"mysqld", "--no-defaults", "--datadir=" + data, "--initialize-insecure", smallLog}
	}
	return r
}

func mySQLFamily(client, server string, options ...string) recipe {
	return recipe{
		quote: "`",
		types: map[value.Kind]string{
			value.Float:     "double",
			value.Binary:    "blob",
			value.Timestamp: "datetime(6)",
			value.Instant:   "timestamp(6)",
			value.Time:      "time(6)",
		},
		escape: strings.NewReplacer("'", "''", `\`, `\\`),
		binary: "x'%x'",
		connect: func(u *url.URL) (*sqlx.DB, error) {
			config := mysql.NewConfig()
			config.Net, config.Addr, config.DBName = "tcp", u.Host, strings.TrimPrefix(u.Path, "/")
			config.User = u.User.Username()
			config.Passwd, _ = u.User.Password()
			config.MultiStatements = true
			config.Params = map[string]string{"time_zone": "'+00:00'"}
			return sqlx.Open("mysql", config.FormatDSN())
		},
		client: func(u *url.URL) []string {
			password, _ := u.User.Password()
			return []string{
				client,
				"--no-defaults",
				"--protocol=tcp",
				"--host=" + u.Hostname(),
				"--port=" + cmp.Or(u.Port(), "3306"),
				"--user=" + u.User.Username(),
				"--password=" + password,
				strings.TrimPrefix(u.Path, "/"),
			}
		},
		address: "mysql://root@127.0.0.1:%d/",
		create:  "CREATE DATABASE %s CHARACTER SET utf8mb4",
		drop:    []string{"DROP DATABASE IF EXISTS %s"},
		version: "SELECT VERSION()",
		serve: func(data string, port int) []string {
			line := []string{
				server, "--no-defaults", "--datadir=" + data, "--bind-address=127.0.0.1", fmt.Sprint("--port=", port),
				"--socket=" + filepath.Join(data, "socket"), "--max-connections=200",
				// A commit outlives the server's process, but does not wait for the disk.
				"--innodb-flush-log-at-trx-commit=2",
			}
			if isRoot() {
				line = append(line, "--user=root")
			}
			return append(line, options...)
		},
		stop:  syscall.SIGTERM,
		crash: syscall.SIGKILL,
	}
}

func sqliteRecipe() recipe {
	return recipe{
		quote:  `"`,
		types:  map[value.Kind]string{value.Binary: "blob", value.Instant: "timestamp"},
		escape: strings.NewReplacer("'", "''"),
		binary: "x'%x'",
		connect: func(u *url.URL) (*sqlx.DB, error) {
			return sqlx.Open("sqlite3", "file:"+u.EscapedPath()+"?_pragma=busy_timeout(30000)&_pragma=synchronous(off)")
		},
		client: func(u *url.URL) []string { return []string{"sqlite3", "-bail", u.Path} },
	}
}
