package mysql

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/naming"
)

func take(options url.Values, name string) string {
	defer options.Del(name)
	return sqltable.LastOption(options, name)
}

// configure turns a URL into the driver's settings. It adds the option socket and those for TLS to the driver's own.
// Its errors quote no option's value.
func configure(u *url.URL) (*mysql.Config, error) {
	options := u.Query()
	encryption, err := takeTLSOptions(options)
	if err != nil {
		return nil, err
	}
	socket := take(options, "socket")
	// Every session sets its own.
	options.Del("charset")
	options.Del("collation")
	host := cmp.Or(u.Hostname(), "localhost")
	if err := checkOptions(options); err != nil {
		return nil, err
	}
	config, err := mysql.ParseDSN("tcp(" + net.JoinHostPort(host, cmp.Or(u.Port(), "3306")) + ")/?" + options.Encode())
	if err != nil {
		return nil, errors.New("the URL's host or options are not valid for go-sql-driver")
	}
	if err := encryption.apply(config, host); err != nil {
		return nil, err
	}
	if socket != "" {
		config.Net, config.Addr = "unix", socket
	}
	password, _ := u.User.Password()
	config.User, config.Passwd = u.User.Username(), password
	config.DBName = strings.TrimPrefix(u.Path, "/")
	// Parsed times lose zero dates, and a second statement must never run.
	config.ParseTime, config.MultiStatements, config.ColumnsWithAlias = false, false, false
	config.Logger = &mysql.NopLogger{}
	return config, nil
}

// checkOptions names the option that the driver would refuse, since the driver's own error quotes its value.
func checkOptions(options url.Values) error {
	for name, values := range options {
		switch {
		case sqltable.NamesSecret(name):
			return sqltable.ErrSecretOption
		case name == "strict": // The driver panics.
			return errors.New("the option strict is not supported")
		}
		if _, err := mysql.ParseDSN("/?" + url.Values{name: values}.Encode()); err != nil {
			return fmt.Errorf("the value of the option %s is not valid", name)
		}
	}
	return nil
}

// refuseUnknown fails for an option that the driver would set as a variable of the session. It names the option, unless
// that may be the rest of a password with a bare & in it.
func refuseUnknown(config *mysql.Config, address string) error {
	if len(config.Params) == 0 {
		return nil
	}
	name := slices.Min(slices.Collect(maps.Keys(config.Params)))
	known := []string{"sslmode", "ssl-mode", "ssl-ca", "ssl-cert", "ssl-key", "socket", "timeout", "stall_timeout"}
	if _, options, _ := strings.Cut(address, "?"); sqltable.HoldsSecret(options) {
		return errors.New("the URL has an unknown option; in a password, write & as %26")
	}
	return fmt.Errorf("the URL has the unknown option %s%s", name, naming.DidYouMean(name, known))
}

// shown returns the address to report, which names the socket where one replaces the host.
func shown(u *url.URL, config *mysql.Config) string {
	if config.Net != "unix" {
		return sqltable.Show(url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}, config.User)
	}
	bySocket := url.URL{Scheme: u.Scheme, Path: "/" + config.DBName, RawQuery: "socket=" + config.Addr}
	return sqltable.Show(bySocket, config.User)
}
