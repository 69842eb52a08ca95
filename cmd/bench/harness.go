package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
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

// serverKind tells the harness's servers apart.
type serverKind struct {
	engine     dialecttest.Engine
	smallCache bool
}

// start returns a server for datasets of so many rows.
func (k serverKind) start(rows int) (*dialecttest.Server, error) {
	if !k.smallCache {
		return dialecttest.Obtain(k.engine, serverOptions[k.engine]...)
	}
	const storedRowBytes = 156
	cache := fmt.Sprintf("--shared_buffers=%dkB", max(rows*storedRowBytes/6>>10, 1024))
	return dialecttest.Launch(k.engine, append(slices.Clone(serverOptions[k.engine]), cache)...)
}

// harness owns the servers and folders that the tools run in.
type harness struct {
	// binary is the program under test, and timer GNU time.
	binary, timer string
	// against is another reconcile binary to time beside it, or empty.
	against string
	// data holds the data files, and scratch what the tools write.
	data, scratch string
	servers       map[serverKind]*dialecttest.Server
}

func newHarness(binary, against, data string) (h *harness, err error) {
	h = &harness{servers: map[serverKind]*dialecttest.Server{}}
	h.binary, err = findBinary(binary)
	if err != nil {
		return nil, err
	}
	if against != "" {
		h.against, err = findBinary(against)
		if err != nil {
			return nil, err
		}
	}
	h.timer, err = dialecttest.FindProgram("time")
	if err != nil {
		return nil, err
	}
	h.scratch, err = os.MkdirTemp("", "reconcile-bench-")
	if err != nil {
		return nil, err
	}
	if data == "" {
		data = filepath.Join(h.scratch, "data")
	}
	h.data, err = filepath.Abs(data)
	if err != nil {
		return nil, err
	}
	return h, os.MkdirAll(h.data, 0o750)
}

// findBinary returns the absolute path of a program, since the scripts run in another folder.
func findBinary(name string) (string, error) {
	path, err := exec.LookPath(name)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

func (h *harness) close() error {
	err := os.RemoveAll(h.scratch)
	for _, server := range h.servers {
		err = errors.Join(err, server.Close())
	}
	return err
}

// database connects to the database of a dataset, and makes it if it is absent.
func (h *harness) database(d dataset) (*dialecttest.Database, error) {
	engine := dialecttest.Engine(d.store)
	if engine == dialecttest.SQLite {
		return dialecttest.SQLiteFile(filepath.Join(h.data, d.database()+".db"))
	}
	kind := serverKind{engine, d.smallCache}
	if h.servers[kind] == nil {
		server, err := kind.start(d.rows)
		if err != nil {
			return nil, err
		}
		h.servers[kind] = server
	}
	db, err := h.servers[kind].Database(d.database())
	if err != nil {
		return nil, err
	}
	db.SQL.SetMaxIdleConns(0)
	if db.SQL.Ping() != nil {
		_, err = h.servers[kind].Admin.Exec("CREATE DATABASE " + db.Name)
	}
	return db, err
}

// shell returns the command for a bash script in which "reconcile" runs the given binary. GNU time measures its peak
// memory, because the figure for a direct child of this process would start from this process's own peak.
func (h *harness) shell(binary, script string) *exec.Cmd {
	cmd := exec.Command(h.timer, "--quiet", "--format=%M", "--output=peak",
		"bash", "-eo", "pipefail", "-c", `reconcile() { "$0" "$@"; }; `+script, binary)
	cmd.Dir = h.scratch
	cmd.Env = append(os.Environ(),
		"PATH="+dialecttest.CacheDir("peers/bin")+":"+dialecttest.CacheDir("bench/bin")+":"+
			os.Getenv("PATH")+":"+dialecttest.CacheDir("debian/bin"))
	return cmd
}

// peakMemory returns the peak memory, in bytes, of the largest process of the last script.
func (h *harness) peakMemory() (int64, error) {
	text, err := os.ReadFile(filepath.Join(h.scratch, "peak"))
	if err != nil {
		return 0, err
	}
	kibibytes, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	return kibibytes << 10, err
}

// runScript runs a script that is not timed.
func (h *harness) runScript(script string) error {
	if out, err := h.shell(h.binary, script).CombinedOutput(); err != nil {
		return fmt.Errorf("%.200s: %w\n%s", script, err, out)
	}
	return nil
}

func (h *harness) isInstalled(program string) bool { return h.runScript("command -v "+program) == nil }
