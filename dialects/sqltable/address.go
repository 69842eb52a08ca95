package sqltable

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
)

const defaultStall = 15 * time.Second

// Address is a server's URL, taken apart.
type Address struct {
	// URL has the user and the password before its host, even if they were given as options. Its options are those
	// meant for the driver.
	URL *url.URL
	// Shown is the address for reports. It has no password and no options, since those can hold secrets too.
	Shown string
	// Stall is the stall_timeout option: how long to wait for a server that is silent and not running the statement.
	Stall time.Duration
}

// These errors quote nothing: in a URL that does not parse, any part may be the password.
var (
	errMalformed = errors.New("the database URL is malformed: it should read " +
		"scheme://user:password@host:port/database?option=value&option=value, " +
		"with characters such as @ # % / ? ^ & in the password percent-encoded (%40 for @)")
	// ErrSecretOption refuses an option that the driver does not know, and whose name suggests a secret.
	ErrSecretOption = errors.New("the URL has an unsupported option that may hold a secret: " +
		"give the password as user:password@host, or in the option named password")
)

const secretWords = `(?i)(pass(word|wd|phrase)?|pwd|secret|token|credentials?)`

var (
	secretName = regexp.MustCompile(secretWords + `\d*$`)
	// straySecret finds an option that a wrong separator has joined to another part, as in /db&password=x,
	// and a URL with a password inside another.
	straySecret = regexp.MustCompile(secretWords + `\s*=|://[^/]*:.*@`)
	optionName  = regexp.MustCompile(`^[\w.-]+$`)
)

// NamesSecret reports whether an option's name, such as pwd or accessToken, says that it holds a secret.
func NamesSecret(option string) bool { return secretName.MatchString(option) }

// HoldsSecret reports whether a part of an address that should be a name or a path seems to hold a secret.
func HoldsSecret(part string) bool { return straySecret.MatchString(part) }

// ParseAddress reads a connection's URL. Its errors never quote it.
func ParseAddress(c dataset.Connection) (Address, error) {
	u, err := url.Parse(c.URL)
	if err != nil || u.Opaque != "" || strings.Contains(c.URL, "#") {
		return Address{}, errMalformed
	}
	options, err := url.ParseQuery(u.RawQuery)
	if err != nil || misplacesSecret(u, options) {
		return Address{}, errMalformed
	}
	take := func(name string) string {
		defer options.Del(name)
		return LastOption(options, name)
	}
	address := Address{URL: u}
	address.Stall, err = time.ParseDuration(cmp.Or(take("stall_timeout"), defaultStall.String()))
	if err != nil || address.Stall < time.Millisecond {
		return Address{}, errors.New("stall_timeout should be a duration such as 30s")
	}
	password, _ := u.User.Password()
	user, password := cmp.Or(take("user"), u.User.Username()), cmp.Or(c.Password, take("password"), password)
	switch {
	case password != "":
		u.User = url.UserPassword(user, password)
	case user != "":
		u.User = url.User(user)
	}
	u.RawQuery = options.Encode()
	address.Shown = Show(url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}, user)
	return address, nil
}

// misplacesSecret reports whether a secret, or a piece of one, may lie in a part of the URL that can be shown.
func misplacesSecret(u *url.URL, options url.Values) bool {
	// A "/" or "?" in a password moves the rest of it, and the "@" after it, into the path or the options.
	if strings.Contains(u.EscapedPath(), "@") || u.Path == "" && strings.Contains(u.RawQuery, "@") {
		return true
	}
	// An "&" in a password makes the rest of it an option, as a rule without a value.
	for option := range strings.SplitSeq(u.RawQuery, "&") {
		name, _, valued := strings.Cut(option, "=")
		if option != "" && (!valued || !optionName.MatchString(name)) {
			return true
		}
	}
	parts := []string{u.User.Username(), u.Host, u.Path}
	for name, values := range options {
		if !NamesSecret(name) {
			parts = append(parts, values...)
		}
	}
	return slices.ContainsFunc(parts, HoldsSecret)
}

// LastOption returns an option's value. Of several the last counts, as in the engines' own clients.
func LastOption(options url.Values, name string) string {
	values := options[name]
	if len(values) == 0 {
		return ""
	}
	return values[len(values)-1]
}

// Show returns an address for reports. The URL must hold no secret, and the user may be empty.
func Show(u url.URL, user string) string {
	if user != "" {
		u.User = url.User(user)
	}
	return u.String()
}

// WithholdOptions wraps a connector that passes options on to the server. A server quotes an option that it refuses,
// which may be a secret, so the wrapper reports only the error's code. It keeps the message of an error that the
// dialect knows to have another cause, such as a wrong password.
func WithholdOptions(dialect Dialect, connect Connector) Connector {
	return func(ctx context.Context) (driver.Conn, error) {
		conn, err := connect(ctx)
		if err == nil {
			return conn, nil
		}
		fault, answered := dialect.Diagnose(err)
		if !answered || fault.Transient || fault.Advice != "" {
			return nil, err
		}
		return nil, fmt.Errorf("the server reported error %s; its message is withheld, as it may quote a secret: "+
			"check the names and values of the connection's options", fault.Code)
	}
}
