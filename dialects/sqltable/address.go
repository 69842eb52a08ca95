package sqltable

import (
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"

	"github.com/reconcile/reconcile/reconcile"
)

const defaultStall = 15 * time.Second

// Address is a server's URL, taken apart.
type Address struct {
	// URL has the connection's password, and only the driver's options.
	URL *url.URL
	// Shown has no password and no options, since those can hold secrets too.
	Shown string
	// Stall is the stall_timeout option: see [Socket].
	Stall time.Duration
}

// errMalformed quotes nothing: in a URL that does not parse, any part may be the password.
var errMalformed = errors.New("the database URL is malformed: it should read scheme://user:password@host:port/database, " +
	"with characters such as @ # % / ? ^ in the password percent-encoded (%40 for @)")

// ParseAddress reads a connection's URL. Its errors never quote it.
func ParseAddress(c reconcile.Connection) (Address, error) {
	u, err := url.Parse(c.URL)
	if err != nil || u.Opaque != "" || strings.Contains(c.URL, "#") || strings.Contains(u.EscapedPath(), "@") {
		return Address{}, errMalformed
	}
	options, err := url.ParseQuery(u.RawQuery)
	firstName, _, _ := strings.Cut(u.RawQuery, "=")
	// A "?" in a password moves the rest of it, and the "@" after it, into the options.
	if err != nil || strings.Contains(firstName, "@") || u.Path == "" && strings.Contains(u.RawQuery, "@") {
		return Address{}, errMalformed
	}
	address := Address{URL: u, Stall: defaultStall}
	if stall := options.Get("stall_timeout"); stall != "" {
		if address.Stall, err = time.ParseDuration(stall); err != nil || address.Stall < time.Millisecond {
			return Address{}, fmt.Errorf("stall_timeout is %q, and should be a duration such as 30s", stall)
		}
	}
	options.Del("stall_timeout")
	u.RawQuery = options.Encode()
	if c.Password != "" {
		u.User = url.UserPassword(u.User.Username(), c.Password)
	}
	shown := url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}
	if user := u.User.Username(); user != "" {
		shown.User = url.User(user)
	}
	address.Shown = shown.String()
	return address, nil
}
