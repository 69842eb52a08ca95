package mysql

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

// tlsModes turns the modes of the engines' own clients into the driver's option tls.
var tlsModes = map[string]string{
	"disable": "false", "disabled": "false", "prefer": "preferred", "preferred": "preferred",
	"require": "skip-verify", "required": "skip-verify", "verify-full": "true", "verify_identity": "true",
}

// configure turns a URL into the driver's settings. It adds the options socket, sslmode and ssl-ca to the driver's own.
// Its errors quote no option's value.
func configure(u *url.URL) (*mysql.Config, error) {
	options := u.Query()
	take := func(name string) string {
		defer options.Del(name)
		return options.Get(name)
	}
	socket, authority, mode := take("socket"), take("ssl-ca"), cmp.Or(take("sslmode"), take("ssl-mode"))
	switch known := tlsModes[strings.ToLower(mode)]; {
	case known != "":
		options.Set("tls", known)
	case mode != "":
		return nil, errors.New("sslmode should be disable, prefer, require or verify-full")
	case !options.Has("tls") && socket == "":
		options.Set("tls", "preferred")
	}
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
	if authority != "" {
		config.AllowFallbackToPlaintext = false
		config.TLS, err = tlsTrusting(authority, host)
		if err != nil {
			return nil, fmt.Errorf("ssl-ca: %w", err)
		}
	}
	if socket != "" {
		config.Net, config.Addr = "unix", socket
	}
	password, _ := u.User.Password()
	config.User, config.Passwd = u.User.Username(), cmp.Or(password, os.Getenv("MYSQL_PWD"))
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
		case sqltable.NamesSecret(name): // The driver would send it to the server as a variable.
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

// shown returns the address to report, which names the socket where one replaces the host.
func shown(address sqltable.Address, config *mysql.Config) string {
	if config.Net != "unix" {
		return address.Shown
	}
	u := url.URL{Scheme: address.URL.Scheme, Path: "/" + config.DBName, RawQuery: "socket=" + config.Addr}
	return sqltable.Show(u, config.User)
}

// tlsTrusting verifies the host's certificate against those in a PEM file.
func tlsTrusting(path, host string) (*tls.Config, error) {
	certificates, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("%s holds no PEM certificate", path)
	}
	return &tls.Config{RootCAs: roots, ServerName: host}, nil
}
