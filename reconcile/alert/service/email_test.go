package service

import (
	"crypto/tls"
	"io"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/http/httptest"
	"net/mail"
	"strings"
	"testing"

	"github.com/emersion/go-sasl"
	"github.com/emersion/go-smtp"

	"github.com/reconcile/reconcile/reconcile/alert"
)

// mailServer takes mail for anyone but nobody@, from a client that has logged in by its one mechanism, if it has one.
type mailServer struct {
	mechanism string
	inbox     chan string
}

// startMail returns the server's host and port. It offers STARTTLS if it asks for a password.
func startMail(t *testing.T, mechanism string) (address string, inbox chan string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	inbox = make(chan string, 10)
	server := smtp.NewServer(mailServer{mechanism, inbox})
	if mechanism != "" {
		certified := httptest.NewTLSServer(nil)
		certified.Close()
		server.TLSConfig = &tls.Config{Certificates: certified.TLS.Certificates}
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { _ = server.Close() })
	return listener.Addr().String(), inbox
}

func (m mailServer) NewSession(*smtp.Conn) (smtp.Session, error) {
	return &mailSession{mailServer: m}, nil
}

type mailSession struct {
	mailServer
	// credentials is what the client has sent to log in.
	credentials string
}

func (s *mailSession) AuthMechanisms() []string { return []string{s.mechanism} }
func (*mailSession) Reset()                     {}
func (*mailSession) Logout() error              { return nil }
func (s *mailSession) loggedIn() bool           { return s.credentials == "\x00me\x00p@ss" }
func (s *mailSession) Auth(by string) (sasl.Server, error) {
	if by != s.mechanism {
		return nil, smtp.ErrAuthUnknownMechanism
	}
	return s, nil
}

// Next serves PLAIN, which has one response, and LOGIN, which is asked for each part.
func (s *mailSession) Next(response []byte) (challenge []byte, done bool, err error) {
	if response == nil {
		return []byte("Username:"), false, nil
	}
	s.credentials += "\x00" + strings.TrimPrefix(string(response), "\x00")
	switch {
	case strings.Count(s.credentials, "\x00") == 1:
		return []byte("Password:"), false, nil
	case !s.loggedIn():
		return nil, true, smtp.ErrAuthFailed
	}
	return nil, true, nil
}

func (s *mailSession) Mail(string, *smtp.MailOptions) error {
	if s.mechanism != "" && !s.loggedIn() {
		return smtp.ErrAuthRequired
	}
	return nil
}

func (*mailSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	if strings.HasPrefix(to, "nobody") {
		return &smtp.SMTPError{Code: 550, Message: "no such user"}
	}
	return nil
}

func (s *mailSession) Data(r io.Reader) error {
	message, err := io.ReadAll(r)
	s.inbox <- string(message)
	return err
}

func TestEmail(t *testing.T) {
	t.Parallel()
	host, inbox := startMail(t, "")
	run := runOf(1, 1200, "<b>")
	run.Job, run.URL = "Größe\r\nBcc: x@example.org", "https://example.org/runs/1"
	run.Commands.History = "reconcile history --run 1"
	deliver(t, t.TempDir(), run, parse(t, "smtp://"+host+"/?from=r@example.org&usehtml=yes&to=ops+db@example.org")...)
	message, err := mail.ReadMessage(strings.NewReader(<-inbox))
	if err != nil {
		t.Fatal(err)
	}
	subject, _ := new(mime.WordDecoder).DecodeHeader(message.Header.Get("Subject"))
	if subject != "reconcile: drift in Größe Bcc: x@example.org" || message.Header.Get("Bcc") != "" ||
		message.Header.Get("To") != "<ops+db@example.org>" ||
		!strings.HasPrefix(message.Header.Get("Content-Type"), "text/plain") {
		t.Errorf("subject %q, header %v", subject, message.Header)
	}
	body, _ := io.ReadAll(quotedprintable.NewReader(message.Body))
	for _, want := range []string{"- <b>: 1,200 missing from the target", "reconcile history --run 1", run.URL} {
		if !strings.Contains(string(body), want) {
			t.Errorf("no %q in\n%s", want, body)
		}
	}
}

func TestRefusedRecipientNeitherBlocksNorFloodsOthers(t *testing.T) {
	t.Parallel()
	host, inbox := startMail(t, "")
	to := parse(t, "smtp://"+host+"/?from=r@example.org&to=a@example.org,nobody@example.org,b@example.org")
	dir := t.TempDir()
	for id := range 3 {
		if failures := deliver(t, dir, runOf(id+1, 1, "a"), to...); failures != 1 {
			t.Errorf("run %d had %d failed attempts", id+1, failures)
		}
	}
	if len(inbox) != 2 {
		t.Errorf("%d messages, want 2", len(inbox))
	}
}

func TestEmailLogsInAsTheServerOffers(t *testing.T) {
	t.Parallel()
	for _, mechanism := range []string{"PLAIN", "LOGIN"} {
		host, _ := startMail(t, mechanism)
		for _, c := range []struct{ password, options, failure string }{
			{"p%40ss", "&skiptlsverify=yes", ""},
			{"p%40ss", "&skiptlsverify=yes&auth=" + mechanism, ""},
			{"wrong", "&skiptlsverify=yes", "535"},
			{"p%40ss", "", "certificate"},
		} {
			to := parse(t, "smtp://me:"+c.password+"@"+host+"/?from=r@example.org&to=a@example.org"+c.options)[0]
			err := to.Send(t.Context(), alert.TestEvent())
			if (err == nil) != (c.failure == "") || err != nil && !strings.Contains(err.Error(), c.failure) {
				t.Errorf("%s, %+v: got %v", mechanism, c, err)
			}
		}
	}
}
