package alert

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"io"
	"mime"
	"net"
	"net/http"
	"net/http/httptest"
	"net/mail"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/emersion/go-smtp"
	"go.uber.org/zap"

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
func deliver(t *testing.T, dir string, run Run, to ...Destination) int64 {
	store, err := history.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	var failures atomic.Int64
	n := NewNotifier(store, zap.NewNop(), func(string) { failures.Add(1) })
	n.Notify(Rule{To: to}, run)
	n.Close(time.Minute)
	return failures.Load()
}

func shoutrrr(t *testing.T, address string) Destination {
	destination, err := Shoutrrr("chat", address)
	if err != nil {
		t.Fatal(err)
	}
	return destination
}

func TestWebhookIsSignedAndHoldsNoAddress(t *testing.T) {
	address, requests := receiver(t)
	run := runOf(1, "a=3")
	run.Pairs[0].Source, run.Pairs[0].Warnings = "private", []string{"private"}
	deliver(t, t.TempDir(), run, Webhook("ops", address, "s3cret"))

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
			to := Webhook("ops", address, "")
			if c.shoutrrr {
				to = shoutrrr(t, "generic+"+address)
			}
			failures := deliver(t, t.TempDir(), runOf(1, "a=1"), to)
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
		deliver(t, dir, runOf(id+1, "a=1"), Webhook("flaky", flaky, ""), Webhook("steady", steady, ""))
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
	dead := Destination{"dead", func(ctx context.Context, _ Event) error { <-ctx.Done(); return ctx.Err() }}
	n := NewNotifier(store, zap.NewNop(), func(string) {})
	defer n.Close(0)
	for i, pairs := range []string{"a=1", "a=0"} {
		n.Notify(Rule{To: []Destination{dead, Webhook("ops", address, "")}}, runOf(i+1, pairs))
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
	for _, to := range []Destination{
		Webhook("ops", "http://me:hunter2@"+host+"/hunter2?token=hunter2", ""),
		Webhook("ops", "http://"+host+"/hunter2%zz", ""),
		shoutrrr(t, "generic+http://me:hunter2@"+host+"/hunter2?token=hunter2"),
		shoutrrr(t, "ntfy://me:hunter2@"+host+"/hunter2?scheme=http"),
	} {
		err := to.Send(t.Context(), TestEvent())
		if err == nil || strings.Contains(err.Error(), secret) {
			t.Errorf("got %v", err)
		}
	}
	for _, address := range []string{
		"slak://hunter2@x", "smtp://me:hunter2%zz@" + host, "slack+https://x/hunter2", "hunter2",
	} {
		_, err := Shoutrrr("chat", address)
		if err == nil || strings.Contains(err.Error(), secret) {
			t.Errorf("got %v", err)
		}
	}
}

type mailbox chan string

func (m mailbox) NewSession(*smtp.Conn) (smtp.Session, error) { return m, nil }
func (mailbox) Mail(string, *smtp.MailOptions) error          { return nil }
func (mailbox) Reset()                                        {}
func (mailbox) Logout() error                                 { return nil }

func (mailbox) Rcpt(to string, _ *smtp.RcptOptions) error {
	if strings.HasPrefix(to, "nobody") {
		return &smtp.SMTPError{Code: 550, Message: "no such user"}
	}
	return nil
}

func (m mailbox) Data(r io.Reader) error {
	message, err := io.ReadAll(r)
	m <- string(message)
	return err
}

func TestEmail(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	inbox := make(mailbox, 10)
	server := smtp.NewServer(inbox)
	go func() { _ = server.Serve(listener) }()
	defer server.Close()
	address := "smtp://" + listener.Addr().String() + "/?from=reconcile@example.org&usehtml=yes&to="

	run := runOf(1, "<b>=1200")
	run.Job, run.URL = "Größe\r\nBcc: x@example.org", "https://example.org/runs/1"
	deliver(t, t.TempDir(), run, shoutrrr(t, address+"ops@example.org"))
	message, err := mail.ReadMessage(strings.NewReader(<-inbox))
	if err != nil {
		t.Fatal(err)
	}
	subject, _ := new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
	if subject != "reconcile: drift in Größe Bcc: x@example.org" || message.Header.Get("Bcc") != "" ||
		!strings.HasPrefix(message.Header.Get("Content-Type"), "text/plain") {
		t.Errorf("subject %q, header %v", subject, message.Header)
	}
	body, _ := io.ReadAll(message.Body)
	for _, want := range []string{"- <b>: 1,200 missing from the target", "reconcile history --run 1", run.URL} {
		if !strings.Contains(string(body), want) {
			t.Errorf("no %q in\n%s", want, body)
		}
	}

	failures := deliver(t, t.TempDir(), run, shoutrrr(t, address+"nobody@example.org"))
	if failures != 1 {
		t.Errorf("a refused recipient was tried %d times", failures)
	}
}
