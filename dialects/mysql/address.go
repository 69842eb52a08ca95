package mysql

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/go-sql-driver/mysql"
)

// tlsModes turns the modes of the engines' own clients into the driver's option tls.
var tlsModes = map[string]string{
	"disable": "false", "disabled": "false", "prefer": "preferred", "preferred": "preferred",
	"require": "skip-verify", "required": "skip-verify", "verify-full": "true", "verify_identity": "true",
}

// configure turns a URL into the driver's settings. It adds the options socket, sslmode and ssl-ca to the driver's own.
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
		return nil, fmt.Errorf("sslmode is %q, and should be disable, prefer, require or verify-full", mode)
	case !options.Has("tls") && socket == "":
		options.Set("tls", "preferred")
	}
	host := cmp.Or(u.Hostname(), "localhost")
	config, err := mysql.ParseDSN("tcp(" + net.JoinHostPort(host, cmp.Or(u.Port(), "3306")) + ")/?" + options.Encode())
	if err != nil {
		return nil, fmt.Errorf("the URL's options: %w", err)
	}
	if authority != "" {
		config.AllowFallbackToPlaintext = false
		if config.TLS, err = trusting(authority, host); err != nil {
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

// trusting verifies the host's certificate against those in a PEM file.
func trusting(path, host string) (*tls.Config, error) {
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
