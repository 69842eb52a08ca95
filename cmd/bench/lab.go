package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/reconcile/reconcile/dialects/dialecttest"
)

// serverOptions let the data stay in memory. ACE needs the commit timestamps.
var serverOptions = map[dialecttest.Engine][]string{
	dialecttest.Postgres: {"--shared_buffers=2GB", "--max_wal_size=8GB", "--track_commit_timestamp=on"},
	dialecttest.MariaDB:  {"--innodb-buffer-pool-size=2G", "--innodb-log-file-size=1G"},
	dialecttest.MySQL:    {"--innodb-buffer-pool-size=2G", "--innodb-redo-log-capacity=1G"},
}

// lab is the servers and folders in which the tools run.
type lab struct {
	// binary is the program under test, and timer GNU time.
	binary, timer string
	// data holds the data files, and scratch what the tools write.
	data, scratch string
	servers       map[dialecttest.Engine]*dialecttest.Server
}

func newLab(binary, data string) (l *lab, err error) {
	l = &lab{servers: map[dialecttest.Engine]*dialecttest.Server{}}
	binary, err = exec.LookPath(binary)
	if err != nil {
		return nil, err
	}
	l.binary, err = filepath.Abs(binary)
	if err != nil {
		return nil, err
	}
	l.timer, err = dialecttest.FindProgram("time")
	if err != nil {
		return nil, err
	}
	l.scratch, err = os.MkdirTemp("", "reconcile-bench-")
	if err != nil {
		return nil, err
	}
	if data == "" {
		data = filepath.Join(l.scratch, "data")
	}
	l.data, err = filepath.Abs(data)
	if err != nil {
		return nil, err
	}
	return l, os.MkdirAll(l.data, 0o750)
}

func (l *lab) close() error {
	err := os.RemoveAll(l.scratch)
	for _, server := range l.servers {
		err = errors.Join(err, server.Close())
	}
	return err
}

// database connects to the database of a dataset, and makes it if it is absent.
func (l *lab) database(d dataset) (*dialecttest.Database, error) {
	engine := dialecttest.Engine(d.store)
	if engine == dialecttest.SQLite {
		return dialecttest.SQLiteFile(filepath.Join(l.data, d.database()+".db"))
	}
	if l.servers[engine] == nil {
		server, err := dialecttest.Obtain(engine, serverOptions[engine]...)
		if err != nil {
			return nil, err
		}
		l.servers[engine] = server
	}
	db, err := l.servers[engine].Database(d.database())
	if err != nil {
		return nil, err
	}
	db.SQL.SetMaxIdleConns(0)
	if db.SQL.Ping() != nil {
		_, err = l.servers[engine].Admin.Exec("CREATE DATABASE " + db.Name)
	}
	return db, err
}

// shell prepares a script, in which reconcile is the program under test. GNU time
// takes its peak memory, since a child of ours would start from our own peak.
func (l *lab) shell(script string) *exec.Cmd {
	cmd := exec.Command(l.timer, "--quiet", "--format=%M", "--output=peak",
		"bash", "-eo", "pipefail", "-c", `reconcile() { "$0" "$@"; }; `+script, l.binary)
	cmd.Dir = l.scratch
	cmd.Env = append(
		os.Environ(),
		"PATH="+dialecttest.CacheDir("peers/bin")+":"+os.Getenv("PATH")+":"+dialecttest.CacheDir("debian/bin"),
	)
	return cmd
}

// peakMemory is the most bytes that any one process of the last script held.
func (l *lab) peakMemory() (int64, error) {
	text, err := os.ReadFile(filepath.Join(l.scratch, "peak"))
	if err != nil {
		return 0, err
	}
	kibibytes, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	return kibibytes << 10, err
}

// do runs a script that is not timed.
func (l *lab) do(script string) error {
	if out, err := l.shell(script).CombinedOutput(); err != nil {
		return fmt.Errorf("%.200s: %w\n%s", script, err, out)
	}
	return nil
}

func (l *lab) has(program string) bool { return l.do("command -v "+program) == nil }
