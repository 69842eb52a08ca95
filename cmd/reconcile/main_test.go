package main

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/reconcile/reconcile/dialects/dialecttest"
)

// binDir holds the built binary while the tests run.
var binDir string

func TestMain(m *testing.M) {
	var err error
	binDir, err = os.MkdirTemp("", "reconcile-bin-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(binDir)
	m.Run()
}

var build = sync.OnceValue(func() error { return dialecttest.BuildCommand("../..", binDir) })

// searchPath returns a PATH that starts with the built binary.
func searchPath(t *testing.T) string {
	t.Helper()
	if err := build(); err != nil {
		t.Fatal(err)
	}
	return binDir + string(filepath.ListSeparator) + os.Getenv("PATH")
}

// TestScripts runs testdata/*.txtar, and testdata/engines/*.txtar once for each engine, which is $ENGINE and a
// condition such as [sqlite]. Besides testscript's own commands they have:
//
//	status N PROGRAM ARG...   runs a program, which must exit with N
//	database NAME ENGINE      sets $NAME to the URL of a new database, $NAME_ALIAS to another spelling,
//	                          and $NAME_DB to its name
//	sql NAME TEXT|FILE.sql    runs statements in it
//	rows NAME QUERY           prints its rows as 1|NULL
//	await NAME QUERY          waits until a query gives true
//	apply NAME FILE           feeds a script to the engine's own client
func TestScripts(t *testing.T) {
	scripts, _ := filepath.Glob("testdata/*.txtar")
	for _, script := range scripts {
		runScript(t, script, "")
	}
	scripts, _ = filepath.Glob("testdata/engines/*.txtar")
	for _, script := range scripts {
		for _, engine := range dialecttest.Engines {
			runScript(t, script, engine)
		}
	}
}

func runScript(t *testing.T, script string, engine dialecttest.Engine) {
	path, name := searchPath(t), strings.TrimSuffix(filepath.Base(script), ".txtar")
	t.Run(strings.TrimSuffix(name+"-"+string(engine), "-"), func(t *testing.T) {
		t.Parallel()
		testscript.RunT(inPlace{t}, testscript.Params{
			Files: []string{script}, RequireExplicitExec: true, Cmds: scriptCommands(t), WorkdirRoot: t.TempDir(),
			Condition: func(name string) (bool, error) { return name == string(engine), nil },
			Setup: func(env *testscript.Env) error {
				env.Setenv("PATH", path)
				env.Setenv("HOME", env.WorkDir)
				env.Setenv("MUTE", muteServer(t))
				env.Setenv("ENGINE", string(engine))
				return nil
			},
		})
	})
}

// muteServer returns the address of a server that hangs up on every client.
func muteServer(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	return listener.Addr().String()
}

// inPlace runs a script in its test rather than in a subtest, so that the script's databases belong to it.
type inPlace struct{ *testing.T }

func (t inPlace) Run(_ string, script func(testscript.T)) { script(t) }
func (inPlace) Parallel()                                 {}
func (inPlace) Verbose() bool                             { return testing.Verbose() }

var otherSchemes = strings.NewReplacer(
	"postgres://", "postgresql://", "mysql://", "mariadb://", "mariadb://", "mysql://", "sqlite:/", "sqlite:/./")

func scriptCommands(t *testing.T) map[string]func(*testscript.TestScript, bool, []string) {
	databases := map[string]*dialecttest.DB{}
	return map[string]func(*testscript.TestScript, bool, []string){
		"status": func(ts *testscript.TestScript, _ bool, args []string) {
			got := exitStatus(ts.Exec(args[1], args[2:]...))
			if strconv.Itoa(got) != args[0] {
				ts.Fatalf("exit status %d, want %s", got, args[0])
			}
		},
		"database": func(ts *testscript.TestScript, _ bool, args []string) {
			databases[args[0]] = dialecttest.New(t, dialecttest.Engine(args[1]))
			url := databases[args[0]].URL
			ts.Setenv(args[0], url)
			ts.Setenv(args[0]+"_DB", databases[args[0]].Name)
			ts.Setenv(args[0]+"_ALIAS", otherSchemes.Replace(url))
		},
		"sql": func(ts *testscript.TestScript, _ bool, args []string) {
			statements := args[1]
			if strings.HasSuffix(statements, ".sql") {
				statements = ts.ReadFile(statements)
			}
			databases[args[0]].Exec(statements)
		},
		"rows": func(ts *testscript.TestScript, _ bool, args []string) {
			fmt.Fprintln(ts.Stdout(), strings.Join(databases[args[0]].Rows(args[1]), "\n"))
		},
		"await": func(ts *testscript.TestScript, _ bool, args []string) {
			query := "select 1 where (" + args[1] + ")"
			for start := time.Now(); len(databases[args[0]].Rows(query)) == 0; time.Sleep(20 * time.Millisecond) {
				if time.Since(start) > 2*time.Minute {
					ts.Fatalf("still false")
				}
			}
		},
		"apply": func(ts *testscript.TestScript, _ bool, args []string) {
			databases[args[0]].Apply(ts.ReadFile(args[1]))
		},
	}
}

// exitStatus is -1 for a program that did not start or did not exit.
func exitStatus(err error) int {
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return exit.ExitCode()
	}
	if err != nil {
		return -1
	}
	return 0
}
