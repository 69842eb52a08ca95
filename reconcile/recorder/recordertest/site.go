package recordertest

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"go.uber.org/zap"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/dialects"
	"github.com/reconcile/reconcile/dialects/dialecttest"
	"github.com/reconcile/reconcile/dialects/files"
	"github.com/reconcile/reconcile/reconcile/accept"
	"github.com/reconcile/reconcile/reconcile/alert"
	"github.com/reconcile/reconcile/reconcile/history"
	"github.com/reconcile/reconcile/reconcile/job"
	"github.com/reconcile/reconcile/reconcile/recorder"
	"github.com/reconcile/reconcile/reconcile/report"
)

// Site is a configuration and its state folder, with a database and a webhook for it to use.
type Site struct {
	// T is the test that failures go to. One that enters a bubble of testing/synctest replaces it.
	T    *testing.T
	File string
	// DB has the tables a and b, which agree, and c, which lacks row 3 and differs in row 2.
	DB *dialecttest.DB
	// Events holds what the webhook has received.
	Events chan alert.Event
	// Runner is copied for each load.
	Runner job.Runner

	hook string
}

// New returns a site that has no configuration yet.
func New(t *testing.T) *Site {
	s := &Site{
		T:      t,
		File:   filepath.Join(t.TempDir(), "reconcile.yaml"),
		DB:     dialecttest.New(t, dialecttest.SQLite),
		Events: make(chan alert.Event, 100),
		Runner: job.Runner{OpenDatabase: dialects.OpenDatabase, OpenFile: dialects.OpenFile},
	}
	s.Runner.Encoders.CreateFile = func(path string) (report.File, error) { return files.CreateAtomic(path) }
	for table, rows := range map[string]string{
		"a": "(1,'x'),(2,'y'),(3,'z')",
		"b": "(1,'x'),(2,'y'),(3,'z')",
		"c": "(1,'x'),(2,'private')",
	} {
		s.DB.Exec("create table "+table+" (id integer primary key, note text)", "insert into "+table+" values "+rows)
	}
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		event := alert.Event{Kind: "heartbeat"}
		_ = json.NewDecoder(r.Body).Decode(&event)
		select {
		case s.Events <- event:
		default:
		}
	}))
	t.Cleanup(receiver.Close)
	s.hook = receiver.URL
	return s
}

func (s *Site) check(err error) {
	s.T.Helper()
	if err != nil {
		s.T.Fatal(err)
	}
}

// Configure writes the file, adding the connection db and the destination ops. HOOK stands for the webhook.
func (s *Site) Configure(text string) {
	text += "\nlisten: 127.0.0.1:0\nalerts: {ops: {webhook: 'HOOK'}}\nconnections: {db: {url: '" + s.DB.URL + "'}}\n"
	s.check(os.WriteFile(s.File, []byte(strings.ReplaceAll(text, "HOOK", s.hook)), 0o600))
}

// Load reads the configuration.
func (s *Site) Load() (*job.Runner, error) {
	runner := s.Runner
	var err error
	runner.Config, err = config.Load(s.File)
	return &runner, err
}

// StateDir is the path of the state folder.
func (s *Site) StateDir() string { return filepath.Join(filepath.Dir(s.File), "state") }

// Open returns a recorder as a command has one. The caller closes it.
func (s *Site) Open() *recorder.Recorder {
	runner, err := s.Load()
	s.check(err)
	records, err := recorder.Open(s.T.Context(), runner, zap.NewNop(), nil)
	s.check(err)
	return records
}

// Run records a run of a job, and returns once its alerts have been delivered.
func (s *Site) Run(name string, dryRun bool) {
	records := s.Open()
	defer records.Close()
	records.Run(s.T.Context(), records.Config.Jobs[name], job.Options{DryRun: dryRun}).Close()
}

// Accept accepts differences of the job j, and returns the number of their keys.
func (s *Site) Accept(ask accept.Request) int {
	s.T.Helper()
	records := s.Open()
	defer records.Close()
	ask.Reason = "known"
	outcome, err := accept.Differences(s.T.Context(), records, records.Config.Jobs["j"], ask)
	s.check(err)
	return len(outcome.Accepted)
}

// Runs returns a job's runs, newest first.
func (s *Site) Runs(name string) []history.Run {
	store, err := history.Open(s.T.Context(), s.StateDir())
	s.check(err)
	defer store.Close()
	runs, err := store.Runs(s.T.Context(), name, 0)
	s.check(err)
	return runs
}

// ExpectEvent waits for the webhook's next event, which must be of some kind.
func (s *Site) ExpectEvent(want alert.Kind) (event alert.Event) {
	s.T.Helper()
	Eventually(s.T, "the event "+string(want), func() bool { return len(s.Events) > 0 })
	event = <-s.Events
	if event.Kind != want {
		s.T.Fatalf("got the event %+v, want %s", event, want)
	}
	return event
}

// ExpectQuiet fails if the webhook has an event that nobody expected.
func (s *Site) ExpectQuiet() {
	s.T.Helper()
	if len(s.Events) > 0 {
		s.T.Fatalf("got the event %+v", <-s.Events)
	}
}

// Eventually polls a condition. On the fake clock that takes no real time.
func Eventually(t *testing.T, what string, happened func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !happened(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}
