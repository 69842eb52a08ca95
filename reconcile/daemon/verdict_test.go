package daemon

import (
	"strings"
	"testing"

	"github.com/reconcile/reconcile/reconcile/alert"
)

func TestDriftThatIsNotCountedShows(t *testing.T) {
	t.Parallel()
	onFakeClock(t, func(t *testing.T, s *site) {
		s.Configure(`
jobs:
  j: {source: db#a, target: db#c, settle: 0s, schedule: '@every 1s', fail_on: [extra], ignore: [note]}`)
		d := s.start()
		entry := d.awaitLog("run finished", 1)
		const note = "drift not counted; columns left out"
		if entry["status"] != "equal" || entry["not_counted"] != "1" || entry["note"] != note {
			t.Errorf("logged %v", entry)
		}
		const badge = `<span class="badge drift">drift not counted</span>`
		d.awaitText("/", badge, "<span>Agree</span><b>0</b>", "and 1 not counted")
		d.awaitText("/jobs/j", badge, "columns left out")
		d.awaitText("/runs/1", badge, "not counted: 1 missing row", "left out 1 column: note")
	})
}

func TestKeysAloneAreNotCalledEqual(t *testing.T) {
	t.Parallel()
	onFakeClock(t, func(_ *testing.T, s *site) {
		s.Configure(`jobs: {j: {source: db#a, target: db#c, settle: 0s, schedule: '@every 1s', keys_only: true}}`)
		d := s.start()
		d.awaitLog("run finished", 1)
		d.awaitText("/runs/1", "<dt>on both sides</dt>")
	})
}

func TestResolvedAlertNamesDriftThatIsNotCounted(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.Configure(`jobs: {j: {source: db#a, target: db#c, settle: 0s, fail_on: [changed], alert: {to: [ops]}}}`)
	s.Run("j", false)
	s.ExpectEvent(alert.Drift)
	s.DB.Exec("update c set note = 'y' where id = 2")
	s.Run("j", false)
	text := s.ExpectEvent(alert.Resolved).Text()
	if strings.Contains(text, "no drift") || !strings.Contains(text, "not counted: 1 missing row") {
		t.Errorf("got %s", text)
	}
}
