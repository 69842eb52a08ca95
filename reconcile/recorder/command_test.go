package recorder_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/zap"

	"github.com/reconcile/reconcile/reconcile/alert"
	"github.com/reconcile/reconcile/reconcile/recorder"
	"github.com/reconcile/reconcile/reconcile/recorder/recordertest"
)

func TestCommandAlertsOnceOfAStateFolderThatItCannotOpen(t *testing.T) {
	s := recordertest.New(t)
	s.Configure(`jobs: {j: {source: db#a, target: db#b, alert: {}}}`)
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	runner, err := s.Load()
	check(err)
	open := func() error {
		records, err := recorder.OpenToRun(t.Context(), runner, zap.NewNop())
		if err == nil {
			records.Close()
		}
		return err
	}
	check(open())

	database := filepath.Join(s.StateDir(), "history.db")
	check(os.Rename(database, database+".old"))
	check(os.WriteFile(database, bytes.Repeat([]byte("damage"), 1000), 0o600))
	for range 3 {
		if open() == nil {
			t.Fatal("a damaged history was opened")
		}
	}
	if event := s.ExpectEvent(alert.State); !strings.Contains(event.Message, "history.db") {
		t.Errorf("got %+v", event)
	}
	s.ExpectQuiet()

	check(os.Rename(database+".old", database))
	check(open())
	check(open())
	s.ExpectEvent(alert.Resolved)
	s.ExpectQuiet()
}
