package postgres

import (
	"cmp"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/lib/pq"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

// parameters holds connection parameters by libpq's names. None is empty.
type parameters map[string]string

// variables gives the environment variable of each parameter that has one.
var variables = map[string]string{
	"host": "PGHOST", "hostaddr": "PGHOSTADDR", "port": "PGPORT", "dbname": "PGDATABASE", "user": "PGUSER",
	"password": "PGPASSWORD", "passfile": "PGPASSFILE", "options": "PGOPTIONS", "application_name": "PGAPPNAME",
	"connect_timeout": "PGCONNECT_TIMEOUT", "target_session_attrs": "PGTARGETSESSIONATTRS",
	"load_balance_hosts": "PGLOADBALANCEHOSTS", "sslmode": "PGSSLMODE", "sslnegotiation": "PGSSLNEGOTIATION",
	"sslcert": "PGSSLCERT", "sslkey": "PGSSLKEY", "sslrootcert": "PGSSLROOTCERT", "sslsni": "PGSSLSNI",
	"ssl_min_protocol_version": "PGSSLMINPROTOCOLVERSION", "ssl_max_protocol_version": "PGSSLMAXPROTOCOLVERSION",
	"min_protocol_version": "PGMINPROTOCOLVERSION", "max_protocol_version": "PGMAXPROTOCOLVERSION",
	"gssencmode": "PGGSSENCMODE", "channel_binding": "PGCHANNELBINDING", "require_auth": "PGREQUIREAUTH",
	"requiressl": "PGREQUIRESSL", "requirepeer": "PGREQUIREPEER", "sslcertmode": "PGSSLCERTMODE",
	"sslcrl": "PGSSLCRL", "sslcrldir": "PGSSLCRLDIR",
}

// resolve takes each parameter from the URL, else from the service file, else from the environment, as psql does.
// lib/pq would let the service file override the URL.
func resolve(u *url.URL) (parameters, error) {
	p := fromURL(u)
	service := cmp.Or(p.take("service"), os.Getenv("PGSERVICE"))
	if service != "" {
		defaults, err := fromService(service)
		if err != nil {
			return nil, err
		}
		p.fillFrom(defaults)
	}
	environment := parameters{}
	for name, variable := range variables {
		environment.set(name, os.Getenv(variable))
	}
	p.fillFrom(environment)
	return p, nil
}

func fromURL(u *url.URL) parameters {
	password, _ := u.User.Password()
	p, options := parameters{}, u.Query()
	p.set("user", u.User.Username())
	p.set("password", password)
	p.set("host", u.Hostname())
	p.set("port", u.Port())
	p.set("dbname", strings.TrimPrefix(u.Path, "/"))
	for name := range options {
		p.set(name, sqltable.LastOption(options, name))
	}
	p.set("dbname", p.take("database"))
	return p
}

func (p parameters) set(name, value string) {
	if value != "" {
		p[name] = value
	}
}

// take removes a parameter, and returns its value.
func (p parameters) take(name string) string {
	defer delete(p, name)
	return p[name]
}

// fillFrom adds the parameters that p lacks. Unlike psql, it lets no hostaddr redirect a host that p names.
func (p parameters) fillFrom(defaults parameters) {
	if p["host"] != "" {
		delete(defaults, "hostaddr")
	}
	for name, value := range defaults {
		p.set(name, cmp.Or(p[name], value))
	}
}

// shown returns the address that the parameters lead to, without secrets. config is what they were turned into.
func (p parameters) shown(scheme string, config pq.Config) string {
	var hosts, ports, servers []string
	sockets := false
	for _, server := range hostsOf(config) {
		host, port := server.Host, strconv.Itoa(int(server.Port))
		if server.Hostaddr.IsValid() {
			host = server.Hostaddr.String()
		}
		joined := net.JoinHostPort(host, port)
		if p["port"] == "" {
			joined = strings.TrimSuffix(joined, ":"+port)
		}
		hosts, ports, servers = append(hosts, host), append(ports, port), append(servers, joined)
		sockets = sockets || isSocket(server)
	}
	u := url.URL{Scheme: scheme, Path: "/" + cmp.Or(config.Database, config.User), Host: strings.Join(servers, ",")}
	if sockets {
		u.Host, u.RawQuery = "", fmt.Sprintf("host=%s&port=%s", strings.Join(hosts, ","), strings.Join(ports, ","))
	}
	return sqltable.Show(u, p["user"])
}

func isSocket(server pq.ConfigMultihost) bool {
	return !server.Hostaddr.IsValid() && (filepath.IsAbs(server.Host) || strings.HasPrefix(server.Host, "@"))
}
