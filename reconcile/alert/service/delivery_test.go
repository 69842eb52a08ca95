package service

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.uber.org/zap"

	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/alert"
	"github.com/reconcile/reconcile/reconcile/history"
)

type received struct {
	http.Header
	body string
}

// receiver answers with the given statuses in turn, and with 200 after them.
func receiver(t *testing.T, statuses ...int) (address string, requests chan received) {
	requests = make(chan received, 100)
	var answered atomic.Int64
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		requests <- received{r.Header, string(body)}
		n := int(answered.Add(1))
		if n <= len(statuses) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(statuses[n-1])
		}
	}))
	t.Cleanup(server.Close)
	return server.URL, requests
}

// deliver announces a run as a process of its own would, and returns the number of failed attempts.
func deliver(t *testing.T, dir string, run alert.Run, to ...alert.Destination) int64 {
	store, err := history.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	var failures atomic.Int64
	n := alert.NewNotifier(store, zap.NewNop(), func(string) { failures.Add(1) })
	n.Notify(alert.Rule{To: to}, run)
	n.Close(time.Minute)
	return failures.Load()
}

// runOf returns a run of the job orders, whose tables each lack some rows.
func runOf(id int, missing int64, tables ...string) alert.Run {
	run := alert.Run{Job: "orders", ID: int64(id), Started: time.Date(2027, 1, 1, id, 0, -id, 0, time.UTC)}
	for _, name := range tables {
		pair := reconcile.Summary{Name: name, Status: reconcile.StatusEqual, Remaining: missing}
		pair.Counts.Missing = missing
		if missing > 0 {
			pair.Status = reconcile.StatusDrift
		}
		run.Pairs = append(run.Pairs, pair)
	}
	return run
}

func parse(t *testing.T, address string) []alert.Destination {
	t.Helper()
	destinations, err := Parse("chat", address)
	if err != nil {
		t.Fatal(err)
	}
	return destinations
}

func webhook(name, address, secret string) alert.Destination {
	destinations, _ := Webhook(name, address, secret)
	return destinations[0]
}

func TestWebhookIsSignedAndHoldsNoAddress(t *testing.T) {
	address, requests := receiver(t)
	run := runOf(1, 3, "a")
	run.Pairs[0].Source, run.Pairs[0].Warnings = "private", []string{"private"}
	deliver(t, t.TempDir(), run, webhook("ops", address, "s3cret"))

	got := <-requests
	mac := hmac.New(sha256.New, []byte("s3cret"))
	mac.Write([]byte(got.body))
	signature := got.Get("X-Reconcile-Signature")
	if signature != fmt.Sprintf("sha256=%x", mac.Sum(nil)) {
		t.Errorf("signature %q", signature)
	}
	const start = `{"event":"drift","job":"orders","run":1,"time":"2027-01-01T00:59:59Z","pairs":[{"name":"a"`
	if !strings.HasPrefix(got.body, start) || !strings.Contains(got.body, `"missing":3`) ||
		strings.Contains(got.body, "private") {
		t.Errorf("body %s", got.body)
	}
}

func TestOnlyTemporaryFailuresAreRetried(t *testing.T) {
	for _, c := range []struct {
		shoutrrr         bool
		status, requests int
	}{
		{false, 503, 2}, {false, 429, 2}, {false, 404, 1}, {false, 307, 1},
		{true, 500, 2}, {true, 429, 2}, {true, 403, 1},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			t.Parallel()
			address, requests := receiver(t, c.status)
			to := webhook("ops", address, "")
			if c.shoutrrr {
				to = parse(t, "generic+"+address)[0]
			}
			failures := deliver(t, t.TempDir(), runOf(1, 1, "a"), to)
			if len(requests) != c.requests || failures != 1 {
				t.Errorf("%d requests and %d failures, want %d and 1", len(requests), failures, c.requests)
			}
		})
	}
}

func TestAlertIsRememberedOnlyOnceDelivered(t *testing.T) {
	dir := t.TempDir()
	flaky, toFlaky := receiver(t, http.StatusBadRequest)
	steady, toSteady := receiver(t)
	for id := range 3 {
		deliver(t, dir, runOf(id+1, 1, "a"), webhook("flaky", flaky, ""), webhook("steady", steady, ""))
	}
	if len(toFlaky) != 2 || len(toSteady) != 1 {
		t.Errorf("%d and %d requests, want 2 and 1", len(toFlaky), len(toSteady))
	}
}

func TestDeadDestinationDelaysNoOther(t *testing.T) {
	store, err := history.Open(t.Context(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	address, requests := receiver(t)
	dead := alert.Destination{Name: "dead", Send: func(ctx context.Context, _ alert.Event) error {
		<-ctx.Done()
		return ctx.Err()
	}}
	n := alert.NewNotifier(store, zap.NewNop(), nil)
	defer n.Close(0)
	for i, missing := range []int64{1, 0} {
		n.Notify(alert.Rule{To: []alert.Destination{dead, webhook("ops", address, "")}}, runOf(i+1, missing, "a"))
		select {
		case <-requests:
		case <-time.After(time.Minute):
			t.Fatalf("run %d was not announced", i+1)
		}
	}
}

func TestErrorsShowNoSecret(t *testing.T) {
	// The server hangs up on every request.
	server := httptest.NewServer(
		http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }),
	)
	defer server.Close()
	host := server.Listener.Addr().String()
	const secret = "hunter2"
	for _, to := range []alert.Destination{
		webhook("ops", "http://me:hunter2@"+host+"/hunter2?token=hunter2", ""),
		webhook("ops", "http://"+host+"/hunter2%zz", ""),
		parse(t, "generic+http://me:hunter2@"+host+"/hunter2?token=hunter2")[0],
		parse(t, "ntfy://me:hunter2@"+host+"/hunter2?scheme=http")[0],
		parse(t, "http://"+host+"/bot1:hunter2/sendMessage?chat_id=1")[0],
		parse(t, "http://"+host+"/services/T1/B1/hunter2")[0],
	} {
		err := to.Send(t.Context(), alert.TestEvent())
		if err == nil || strings.Contains(err.Error(), secret) {
			t.Errorf("got %v", err)
		}
	}
	for _, address := range []string{
		"slak://hunter2@x", "smtp://me:hunter2%zz@" + host, "slack+https://x/hunter2", "hunter2",
		"teams://hunter2@x/y", "teams+https://x.webhook.office.com/hunter2", "pagerduty:///hunter2", "logger://hunter2",
		"telegram://hunter2@telegram?chats=1", "smtp://me:hunter2@x?from=a@b&to=c", "https://x/v2/enqueue?a=hunter2",
	} {
		_, err := Parse("chat", address)
		if err == nil || strings.Contains(err.Error(), secret) {
			t.Errorf("got %v", err)
		}
	}
}

// Each of shoutrrr's services that can be given another host must report every failure, and tell which may pass.
func TestFailuresOfOtherServicesAreSeen(t *testing.T) {
	t.Parallel()
	for _, address := range []string{
		"generic+http://HOST/hook", "ntfy://HOST/topic?scheme=http", "gotify://HOST/Aaaaaaaaaaaaaaa?disabletls=yes",
		"bark://:key@HOST/?scheme=http", "mattermost://HOST/token?disabletls=yes",
		"signal://HOST/+15550100/+15550101?disabletls=yes", "matrix://:token@HOST/?rooms=!a:b&disableTLS=yes",
	} {
		for status, permanent := range map[int]bool{0: false, 403: true, 404: true, 503: false} {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				if status == 0 {
					panic(http.ErrAbortHandler)
				}
				w.WriteHeader(status)
			}))
			to := parse(t, strings.Replace(address, "HOST", server.Listener.Addr().String(), 1))[0]
			err := to.Send(t.Context(), alert.TestEvent())
			if err == nil || errors.As(err, new(*backoff.PermanentError)) != permanent {
				t.Errorf("%s answering %d: got %v, want permanent to be %t", address, status, err, permanent)
			}
			server.Close()
		}
	}
}
