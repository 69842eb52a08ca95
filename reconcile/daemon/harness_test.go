package daemon

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"strings"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"go.uber.org/zap"
	"go.uber.org/zap/zaptest/observer"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/reconcile/daemon/access"
	"github.com/reconcile/reconcile/reconcile/recorder/recordertest"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// site is where a test's daemons run.
type site struct {
	*recordertest.Site
	// fakeClock is set for a test that runs by [onFakeClock].
	fakeClock bool
	dryRun    bool
}

func newSite(t *testing.T) *site { return &site{Site: recordertest.New(t)} }

var eventually = recordertest.Eventually

// onFakeClock runs a test at a new site on the clock of testing/synctest, which jumps ahead whenever every goroutine
// waits. A wait for a socket would stop that clock, so the site's daemons serve HTTP through pipes.
func onFakeClock(t *testing.T, test func(*testing.T, *site)) {
	s := newSite(t)
	synctest.Test(t, func(t *testing.T) {
		s.T, s.fakeClock = t, true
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
	r := &running{t: s.T, logs: logs, reloads: make(chan os.Signal), client: http.DefaultClient}
	openListener := access.Listen
	if s.fakeClock {
		pipes := pipeListener{connections: make(chan net.Conn), closed: make(chan struct{})}
		openListener = pipes.listen
		r.client = &http.Client{Transport: &http.Transport{DialContext: pipes.dial}}
	}
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error, 1)
	go func() {
		options := Options{Load: s.Load, Reload: r.reloads, Log: zap.New(core), DryRun: s.dryRun}
		ended <- runOn(ctx, options, openListener)
	}()
	r.stop = sync.OnceFunc(func() {
		cancel()
		if err := <-ended; err != nil {
			s.T.Errorf("the daemon ended with %v", err)
		}
	})
	s.T.Cleanup(r.stop)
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
