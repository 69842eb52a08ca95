package dialecttest

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"
)

const bouncerConfig = `[databases]
%s = host=%s port=%s user=%s %s
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = %d
`

// Bouncer starts PgBouncer in transaction mode, with so many connections to a
// PostgreSQL database, and returns that database as reached through it.
func (db *DB) Bouncer(connections int) *DB {
	t := db.t
	t.Helper()
	program := Program(t, "pgbouncer")
	port, err := reservePort()
	require(t, err)
	box, err := newSandbox(true, syscall.SIGKILL)
	require(t, err)
	t.Cleanup(func() { require(t, box.close()) })

	u, login := *db.address, ""
	if password, ok := u.User.Password(); ok {
		login = "password=" + password
	}
	config := filepath.Join(box.dir, "pgbouncer.ini")
	text := fmt.Appendf(nil, bouncerConfig,
		db.Name, u.Hostname(), u.Port(), u.User.Username(), login, port, connections)
	require(t, os.WriteFile(config, text, 0o600))

	u.Host = fmt.Sprint("127.0.0.1:", port)
	pooled, err := connect(db.Engine, db.Name, &u)
	require(t, err)
	t.Cleanup(func() { _ = pooled.SQL.Close() })
	require(t, box.start([]string{program, config}, pooled.SQL.PingContext))
	return &DB{pooled, t}
}
