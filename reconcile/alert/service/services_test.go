package service

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/alert"
)

// enforcing starts a receiver that decodes each JSON POST to a path, and answers as judge says.
func enforcing[T any](t *testing.T, path string, judge func(message T, size int) (int, string)) string {
	var one sync.Mutex
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		one.Lock()
		defer one.Unlock()
		var message T
		body, _ := io.ReadAll(r.Body)
		status, answer := http.StatusBadRequest, "invalid_payload"
		if r.Method == http.MethodPost && r.URL.RequestURI() == path &&
			r.Header.Get("Content-Type") == "application/json" && json.Unmarshal(body, &message) == nil {
			status, answer = judge(message, len(body))
		}
		w.WriteHeader(status)
		fmt.Fprint(w, answer)
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// awkwardRun has more text than any service takes, and names that are markup to some.
func awkwardRun(id int) alert.Run {
	var pairs []string
	for i := range 40 {
		pairs = append(pairs, fmt.Sprint("<!channel>[a](b)", i, strings.Repeat("<é", 400)))
	}
	run := runOf(id, 3, pairs...)
	run.Job, run.URL = strings.Repeat("orders", 60), "https://example.org/runs/1"
	return run
}

func TestSlack(t *testing.T) {
	t.Parallel()
	const path = "/services/T0001/B0001/abcDEF123"
	var texts []string
	server := enforcing(t, path, func(message struct{ Text string }, _ int) (int, string) {
		switch {
		case message.Text == "":
			return http.StatusBadRequest, "no_text"
		case strings.Contains(message.Text, "test alert"):
			return http.StatusGone, "channel_is_archived"
		}
		texts = append(texts, message.Text)
		return http.StatusOK, "ok"
	})
	to := append(parse(t, server+path), webhook("hook", server+path, ""))
	if failures := deliver(t, t.TempDir(), awkwardRun(1), to...); failures != 0 || len(texts) != 2 {
		t.Fatalf("%d failures and %d messages", failures, len(texts))
	}
	if strings.Contains(texts[0], "<") || !strings.HasSuffix(texts[0], "https://example.org/runs/1\n") {
		t.Errorf("got %s", texts[0])
	}
	err := to[0].Send(t.Context(), alert.TestEvent())
	if !strings.Contains(fmt.Sprint(err), "410 Gone: channel_is_archived") {
		t.Errorf("got %v", err)
	}
}

func TestTeams(t *testing.T) {
	t.Parallel()
	type element struct {
		Type, Text, URL string
		Inlines         []element
	}
	type message struct {
		Type, Event string
		Attachments []struct {
			ContentType string
			Content     struct {
				Type, Version string
				Body, Actions []element
			}
		}
	}
	const path = "/powerautomate/automations/direct/workflows/0a1b/triggers/manual/paths/invoke" +
		"?api-version=1&sp=%2Ftriggers%2Fmanual%2Frun&sv=1.0&sig=a-b_c"
	var events []string
	server := enforcing(t, path, func(m message, size int) (int, string) {
		if m.Type != "message" || len(m.Attachments) != 1 || size > 28_000 && m.Event == "" {
			return http.StatusBadRequest, "not a message of at most 28 KB"
		}
		card := m.Attachments[0].Content
		plain := !slices.ContainsFunc(card.Body, func(e element) bool {
			return e.Type != "RichTextBlock" || e.Inlines[0].Type != "TextRun" || e.Inlines[0].Text == ""
		})
		if m.Attachments[0].ContentType != "application/vnd.microsoft.card.adaptive" || card.Type != "AdaptiveCard" ||
			card.Version != "1.2" || len(card.Body) < 3 || !plain || card.Actions[0].URL == "" {
			return http.StatusBadRequest, "not an Adaptive Card"
		}
		events = append(events, m.Event)
		return http.StatusAccepted, ""
	})
	failures := deliver(t, t.TempDir(), awkwardRun(1), parse(t, server+path)[0], webhook("hook", server+path, ""))
	slices.Sort(events)
	if failures != 0 || !slices.Equal(events, []string{"", "drift"}) {
		t.Errorf("%d failures, and the events %q", failures, events)
	}
}

func TestPagerDutyResolvesTheIncidentThatItOpened(t *testing.T) {
	t.Parallel()
	type event struct {
		Key     string `json:"routing_key"`
		Action  string `json:"event_action"`
		Dedup   string `json:"dedup_key"`
		Payload struct{ Summary, Source, Severity string }
	}
	key, open, triggers := strings.Repeat("0a", 16), map[string]bool{}, 0
	server := enforcing(t, "/v2/enqueue", func(e event, _ int) (int, string) {
		p := e.Payload
		switch {
		case e.Key != key || e.Dedup == "" || len(e.Dedup) > 255:
		case e.Action == "resolve":
			delete(open, e.Dedup)
			return http.StatusAccepted, `{"status":"success"}`
		case e.Action == "trigger" && p.Summary != "" && len(p.Summary) <= 1024 && p.Source != "" &&
			slices.Contains([]string{"critical", "error", "warning", "info"}, p.Severity):
			open[e.Dedup] = true
			triggers++
			return http.StatusAccepted, `{"status":"success"}`
		}
		return http.StatusBadRequest, `{"status":"invalid event","errors":["bad key ` + e.Key + `"]}`
	})
	to, dir := parse(t, server+"/integration/"+key+"/enqueue"), t.TempDir()
	failed, clean := runOf(2, 0, "a"), runOf(4, 0, "a")
	failed.Pairs[0].Status, failed.Pairs[0].Error = reconcile.StatusError, "connection refused"
	failed.Job, clean.Job = awkwardRun(1).Job, awkwardRun(1).Job
	for i, step := range []struct {
		run  alert.Run
		open int
	}{{awkwardRun(1), 1}, {failed, 1}, {runOf(3, 1, "a"), 2}, {clean, 1}, {runOf(5, 0, "a"), 0}} {
		if failures := deliver(t, dir, step.run, to...); failures != 0 || len(open) != step.open {
			t.Fatalf("step %d: %d failures and %d incidents", i, failures, len(open))
		}
	}
	if err := to[0].Send(t.Context(), alert.TestEvent()); err != nil || len(open) != 0 || triggers != 4 {
		t.Errorf("after a test: %v, %d incidents, %d triggers", err, len(open), triggers)
	}
	wrong := strings.Repeat("1b", 16)
	err := parse(t, server+"/v2/enqueue?routing_key="+wrong)[0].Send(t.Context(), alert.TestEvent())
	if text := fmt.Sprint(err); !strings.Contains(text, "invalid event") || strings.Contains(text, wrong) {
		t.Errorf("got %v", err)
	}
}

func TestTelegram(t *testing.T) {
	t.Parallel()
	type message struct {
		Chat      string `json:"chat_id"`
		Text      string
		ParseMode string `json:"parse_mode"`
	}
	const path = "/bot12:a-B_c/sendMessage"
	sent := 0
	server := enforcing(t, path, func(m message, _ int) (int, string) {
		if m.Chat != "-100" || m.Text == "" || utf8.RuneCountInString(m.Text) > 4096 || m.ParseMode != "" {
			return http.StatusBadRequest, `{"ok":false,"error_code":400,"description":"Bad Request: chat not found"}`
		}
		sent++
		return http.StatusOK, `{"ok":true}`
	})
	to, dir := parse(t, server+path+"?chat_id=7,-100"), t.TempDir()
	failures := deliver(t, dir, awkwardRun(1), to...) + deliver(t, dir, awkwardRun(2), to...)
	if failures != 2 || sent != 1 {
		t.Errorf("%d failures and %d messages", failures, sent)
	}
}

// Nothing is sent to these.
func TestAddressesAsTheServicesGiveThem(t *testing.T) {
	key := strings.Repeat("0a", 16)
	const workflow = "://prod-1.westus.logic.azure.com:443/workflows/0a/triggers/manual/paths/invoke?sig=x"
	for address, recipients := range map[string]int{
		"https://hooks.slack.com/services/T000/B000/XXXX\n":                        1,
		"slack://hook:T00000000-B00000000-" + strings.Repeat("X", 24) + "@webhook": 1,
		"https" + workflow: 1, "teams+https" + workflow: 1,
		key: 1, "pagerduty:///" + key: 1, "https://events.eu.pagerduty.com/integration/" + key + "/enqueue": 1,
		"telegram://12:abc@telegram?chats=@ops,-100:4": 2,
	} {
		if got := parse(t, address); len(got) != recipients {
			t.Errorf("%s has %d recipients", address, len(got))
		}
	}
}
