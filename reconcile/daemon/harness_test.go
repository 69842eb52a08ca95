package daemon

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/dialects"
	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/dialects/files"
	"github.com/reconcile/reconcile/reconcile/alert"
	"github.com/reconcile/reconcile/reconcile/daemon/access"
	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/job"
	"github.com/reconcile/reconcile/reconcile/recorder"
	"github.com/reconcile/reconcile/reconcile/report"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// site is a configuration and its state folder, with a database and a webhook for it to use.
type site struct {
	t    *testing.T
	file string
	// db has the tables a and b, which agree, and c, which lacks row 3 and differs in row 2.
	db     *dialecttest.DB
	hook   string
	events chan alert.Event
	// runner is copied for each load.
	runner job.Runner
	// fakeClock is set for a test that runs by [onFakeClock].
	fakeClock bool
	dryRun    bool
}

// onFakeClock runs a test at a new site on the clock of testing/synctest, which jumps ahead whenever every goroutine
// waits. A wait for a socket would stop that clock, so the site's daemons serve HTTP through pipes.
func onFakeClock(t *testing.T, test func(*testing.T, *site)) {
	s := newSite(t)
	synctest.Test(t, func(t *testing.T) {
		s.t, s.fakeClock = t, true
		test(t, s)
	})
}

// advance moves the fake clock on, and returns once all that came due has been done.
func advance(by time.Duration) {
	time.Sleep(by)
	synctest.Wait()
}

// pipeListener is a listener in memory.
type pipeListener struct {
	connections chan net.Conn
	closed      chan struct{}
}

func (l pipeListener) listen(*config.Config) (net.Listener, error) { return l, nil }

func (l pipeListener) Accept() (net.Conn, error) {
	select {
	case connection := <-l.connections:
		return connection, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func (l pipeListener) Close() error {
	close(l.closed)
	return nil
}

func (l pipeListener) Addr() net.Addr { return &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)} }

func (l pipeListener) dial(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	select {
	case l.connections <- server:
		return client, nil
	case <-l.closed:
		return nil, net.ErrClosed
	}
}

func newSite(t *testing.T) *site {
	s := &site{
		t:      t,
		file:   filepath.Join(t.TempDir(), "reconcile.yaml"),
		db:     dialecttest.New(t, dialecttest.SQLite),
		events: make(chan alert.Event, 100),
		runner: job.Runner{OpenDatabase: dialects.OpenDatabase, OpenFile: dialects.OpenFile},
	}
	s.runner.Encoders.CreateFile = func(path string) (report.File, error) { return files.CreateAtomic(path) }
	for table, rows := range map[string]string{
		"a": "(1,'x'),(2,'y'),(3,'z')",
		"b": "(1,'x'),(2,'y'),(3,'z')",
		"c": "(1,'x'),(2,'private')",
	} {
		s.db.Exec("create table "+table+" (id integer primary key, note text)", "insert into "+table+" values "+rows)
	}
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		event := alert.Event{Kind: "heartbeat"}
		_ = json.NewDecoder(r.Body).Decode(&event)
		select {
		case s.events <- event:
		default:
		}
	}))
	t.Cleanup(receiver.Close)
	s.hook = receiver.URL
	return s
}

// configure writes the file, adding the connection db and the destination ops. HOOK stands for the webhook.
func (s *site) configure(text string) {
	text += "\nlisten: 127.0.0.1:0\nalerts: {ops: {webhook: 'HOOK'}}\nconnections: {db: {url: '" + s.db.URL + "'}}\n"
	if err := os.WriteFile(s.file, []byte(strings.ReplaceAll(text, "HOOK", s.hook)), 0o600); err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) load() (*job.Runner, error) {
	runner := s.runner
	var err error
	runner.Config, err = config.Load(s.file)
	return &runner, err
}

// run does what `reconcile run` does.
func (s *site) run(name string, dryRun bool) {
	jobs := must(s.load())
	records := must(recorder.Open(s.t.Context(), jobs, zap.NewNop(), nil))
	defer records.Close()
	records.Run(s.t.Context(), jobs.Config.Jobs[name], job.Options{DryRun: dryRun}).Close()
}

// runs returns a job's runs, newest first.
func (s *site) runs(name string) []history.Run {
	store := must(history.Open(s.t.Context(), s.stateDir()))
	defer store.Close()
	return must(store.Runs(s.t.Context(), name, 0))
}

func (s *site) expectEvent(want alert.Kind) alert.Event {
	s.t.Helper()
	eventually(s.t, "the event "+string(want), func() bool { return len(s.events) > 0 })
	event := <-s.events
	if event.Kind != want {
		s.t.Fatalf("got the event %+v, want %s", event, want)
	}
	return event
}

// running is a daemon at a site.
type running struct {
	t       *testing.T
	url     string
	client  *http.Client
	logs    *observer.ObservedLogs
	reloads chan os.Signal
	stop    func()
}

func (s *site) start() *running {
	core, logs := observer.New(zap.InfoLevel)
	r := &running{t: s.t, logs: logs, reloads: make(chan os.Signal), client: http.DefaultClient}
	openListener := access.Listen
	if s.fakeClock {
		pipes := pipeListener{connections: make(chan net.Conn), closed: make(chan struct{})}
		openListener = pipes.listen
		r.client = &http.Client{Transport: &http.Transport{DialContext: pipes.dial}}
	}
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() {
		options := Options{Load: s.load, Reload: r.reloads, Log: zap.New(core), DryRun: s.dryRun}
		ended <- runOn(ctx, options, openListener)
	}()
	r.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			s.t.Errorf("the daemon ended with %v", err)
		}
	})
	s.t.Cleanup(r.stop)
	r.url = r.awaitLog("daemon started", 1)["dashboard"]
	return r
}

func (r *running) reload() { r.reloads <- syscall.SIGHUP }

// awaitLog returns the fields of a message once it has been logged n times.
func (r *running) awaitLog(message string, n int) map[string]string {
	r.t.Helper()
	eventually(r.t, "the log line "+message, func() bool { return r.logs.FilterMessage(message).Len() >= n })
	fields := map[string]string{}
	for name, field := range r.logs.FilterMessage(message).All()[n-1].ContextMap() {
		fields[name] = fmt.Sprint(field)
	}
	return fields
}

func (r *running) get(path string, changes ...func(*http.Request)) (status int, body string) {
	request := must(http.NewRequestWithContext(r.t.Context(), http.MethodGet, r.url+path, nil))
	request.Close = true
	for _, change := range changes {
		change(request)
	}
	response, err := r.client.Do(request)
	if err != nil {
		r.t.Fatal(err)
	}
	defer response.Body.Close()
	return response.StatusCode, string(must(io.ReadAll(response.Body)))
}

func (r *running) awaitText(path string, texts ...string) {
	r.t.Helper()
	for _, text := range texts {
		eventually(r.t, text+" in "+path, func() bool {
			_, body := r.get(path)
			return strings.Contains(body, text)
		})
	}
}

// eventually polls a condition. On the fake clock that takes no real time.
func eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !happened(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
