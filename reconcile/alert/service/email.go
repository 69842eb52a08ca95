package service

import (
	"bytes"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"net/smtp"
	"net/textproto"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/cenkalti/backoff/v5"
	smtpurl "github.com/nicholas-fedor/shoutrrr/pkg/services/email/smtp"

	"github.com/reconcile/reconcile/reconcile/alert"
)

// mailer sends e-mail by the options of shoutrrr's smtp:// URL. shoutrrr only reads the URL, because it has no
// AUTH LOGIN, and does not tell which recipient was refused.
type mailer struct {
	smtpurl.Config
	from *mail.Address
	// mechanism is the URL's "auth" in upper case. If it is empty, the server's offer decides.
	mechanism string
}

func emailRecipients(address *url.URL) ([]alert.Destination, error) {
	var m mailer
	options, _ := url.ParseQuery(address.RawQuery)
	for key := range options {
		if strings.EqualFold(key, "auth") {
			m.mechanism = strings.ToUpper(options.Get(key))
			options.Del(key)
		}
	}
	if !slices.Contains([]string{"", "UNKNOWN", "NONE", "PLAIN", "LOGIN", "CRAMMD5", "OAUTH2"}, m.mechanism) {
		return nil, errors.New("auth must be none, plain, login, crammd5 or oauth2")
	}
	address.RawQuery = options.Encode()
	var service smtpurl.Service
	err := service.Initialize(address, nil)
	if err != nil {
		return nil, err
	}
	m.Config = *service.Config
	if m.from, err = parseMailbox(m.FromAddress); err != nil {
		return nil, fmt.Errorf("from: %w", err)
	}
	if m.FromName != "" {
		m.from.Name = m.FromName
	}
	var destinations []alert.Destination
	for i, text := range m.ToAddresses {
		to, err := parseMailbox(text)
		if err != nil {
			return nil, fmt.Errorf("to: address %d: %w", i+1, err)
		}
		if !slices.ContainsFunc(destinations, func(d alert.Destination) bool { return d.Recipient == to.Address }) {
			send := func(ctx context.Context, event alert.Event) error { return m.send(ctx, to, event) }
			destinations = append(destinations, alert.Destination{Recipient: to.Address, Send: send})
		}
	}
	return destinations, nil
}

// parseMailbox reads an address from a URL's query, where the + of ops+db@example.org has become a space.
func parseMailbox(text string) (*mail.Address, error) {
	if !strings.Contains(text, "<") {
		text = strings.ReplaceAll(strings.TrimSpace(text), " ", "+")
	}
	return mail.ParseAddress(text)
}

func (m mailer) send(ctx context.Context, to *mail.Address, event alert.Event) error {
	ctx, cancel := context.WithTimeout(ctx, m.Timeout)
	defer cancel()
	err := m.deliver(ctx, to.Address, m.message(to, event))
	if err == nil {
		return nil
	}
	reply, answered := errors.AsType[*textproto.Error](err)
	permanent := answered && reply.Code >= 500 || errors.As(err, new(*backoff.PermanentError))
	if ctx.Err() != nil {
		err = errNoAnswer
	}
	if m.Password != "" {
		err = errors.New(strings.ReplaceAll(err.Error(), m.Password, "***"))
	}
	if permanent {
		return backoff.Permanent(err)
	}
	return err
}

func (m mailer) deliver(ctx context.Context, to string, message []byte) error {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(m.Host, strconv.Itoa(int(m.Port))))
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	client, err := m.greet(conn)
	if err != nil {
		return err
	}
	if err := m.authenticate(client); err != nil {
		return fmt.Errorf("log in: %w", err)
	}
	if err := client.Mail(m.from.Address); err != nil {
		return fmt.Errorf("sender: %w", err)
	}
	if err := client.Rcpt(to); err != nil {
		return fmt.Errorf("recipient: %w", err)
	}
	data, err := client.Data()
	if err != nil {
		return err
	}
	if _, err := data.Write(message); err != nil {
		return err
	}
	if err := data.Close(); err != nil {
		return err
	}
	_ = client.Quit() // The server has taken the message, so a failure now must not have it sent again.
	return nil
}

// greet starts a session, and encrypts it if the options ask for that or the server offers it.
func (m mailer) greet(conn net.Conn) (*smtp.Client, error) {
	settings := &tls.Config{ServerName: m.Host, InsecureSkipVerify: m.SkipTLSVerify}
	implicitTLS := m.Encryption == smtpurl.EncImplicitTLS ||
		m.Encryption == smtpurl.EncAuto && m.Port == smtpurl.ImplicitTLSPort
	if implicitTLS {
		conn = tls.Client(conn, settings)
	}
	client, err := smtp.NewClient(conn, m.Host)
	if err != nil {
		return nil, err
	}
	name := m.ClientHost
	if host, err := os.Hostname(); name == "auto" && err == nil {
		name = host
	}
	if err := client.Hello(name); err != nil || implicitTLS || !m.UseStartTLS {
		return client, err
	}
	if offered, _ := client.Extension("STARTTLS"); offered {
		return client, client.StartTLS(settings)
	}
	if m.RequireStartTLS || m.Encryption == smtpurl.EncExplicitTLS {
		return nil, backoff.Permanent(errors.New("the server does not offer STARTTLS"))
	}
	return client, nil
}

func (m mailer) authenticate(client *smtp.Client) error {
	_, offer := client.Extension("AUTH")
	offered := strings.Fields(strings.ToUpper(offer))
	_, encrypted := client.TLSConnectionState()
	switch {
	case m.mechanism == "NONE", m.Username == "":
		return nil
	case m.mechanism == "CRAMMD5":
		return client.Auth(smtp.CRAMMD5Auth(m.Username, m.Password))
	case !encrypted && m.Host != "localhost" && !net.ParseIP(m.Host).IsLoopback():
		return backoff.Permanent(errors.New("the password is not sent over a connection without TLS"))
	case m.mechanism == "OAUTH2":
		return client.Auth(smtpurl.OAuth2Auth(m.Username, m.Password))
	case m.mechanism == "LOGIN", slices.Contains(offered, "LOGIN") && !slices.Contains(offered, "PLAIN"):
		return client.Auth(&loginAuth{m.Username, m.Password})
	}
	return client.Auth(smtp.PlainAuth("", m.Username, m.Password, m.Host))
}

// loginAuth is AUTH LOGIN. It holds the answers that are yet to be given: the user name, then the password.
type loginAuth []string

// Start implements [smtp.Auth].
func (*loginAuth) Start(*smtp.ServerInfo) (string, []byte, error) { return "LOGIN", nil, nil }

// Next implements [smtp.Auth].
func (a *loginAuth) Next(_ []byte, more bool) ([]byte, error) {
	if !more {
		return nil, nil
	}
	if len(*a) == 0 {
		return nil, errors.New("the server asked for more than a name and a password")
	}
	answer := (*a)[0]
	*a = (*a)[1:]
	return []byte(answer), nil
}

func (m mailer) message(to *mail.Address, event alert.Event) []byte {
	var out bytes.Buffer
	subject := mime.QEncoding.Encode("utf-8", alert.OneLine(strings.TrimSpace(m.Subject+" "+event.Title())))
	domain := m.from.Address[strings.LastIndexByte(m.from.Address, '@'):]
	fmt.Fprintf(&out, "From: %s\nTo: %s\nSubject: %s\nDate: %s\nMessage-ID: <%s%s>\n", m.from, to,
		strings.ReplaceAll(subject, "?= =?", "?=\n =?"), time.Now().Format(time.RFC1123Z), rand.Text(), domain)
	out.WriteString("Auto-Submitted: auto-generated\nMIME-Version: 1.0\nContent-Type: text/plain; charset=utf-8\n")
	text := event.Text()
	if !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		return fmt.Appendf(out.Bytes(), "\n%s", text)
	}
	out.WriteString("Content-Transfer-Encoding: quoted-printable\n\n")
	body := quotedprintable.NewWriter(&out)
	_, _ = body.Write([]byte(text)) // A buffer takes every write.
	_ = body.Close()
	return out.Bytes()
}
