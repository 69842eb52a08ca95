package postgres

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"os"
	"os/user"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lib/pq"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

var (
	tlsVersions      = []string{"TLSv1.0", "TLSv1.1", "TLSv1.2", "TLSv1.3"}
	protocolVersions = []string{"3.0", "3.2", "latest"}
	truths           = []string{"1", "true", "yes", "on"}
	booleans         = slices.Concat(truths, []string{"0", "false", "no", "off"})

	// choices has the values of the parameters that take one of a few.
	choices = map[string][]string{
		"sslmode":                  {"disable", "allow", "prefer", "require", "verify-ca", "verify-full"},
		"sslnegotiation":           {"postgres", "direct"},
		"target_session_attrs":     {"any", "read-write", "read-only", "primary", "standby", "prefer-standby"},
		"load_balance_hosts":       {"disable", "random"},
		"ssl_min_protocol_version": tlsVersions, "ssl_max_protocol_version": tlsVersions,
		"min_protocol_version": protocolVersions, "max_protocol_version": protocolVersions,
		"sslsni": booleans, "sslinline": booleans,
	}
	// unsupported parameters ask for checks that lib/pq cannot make.
	unsupported = []string{"require_auth", "requiressl", "requirepeer", "sslcertmode", "sslcrl", "sslcrldir"}
	// unused parameters are overridden, or have no bearing on the connection.
	unused = []string{
		"client_encoding", "datestyle", "tz", "geqo", "gssencmode", "channel_binding", "krbsrvname", "krbspn",
		"binary_parameters", "disable_prepared_binary_result", "sslcompression", "gsslib", "gssdelegation",
	}
)

// config returns lib/pq's settings. Parameters that it does not know go to the server, as run-time parameters.
// [pq.NewConfig] cannot serve: it reads the environment itself, refuses variables that ask for nothing it lacks,
// such as PGGSSENCMODE=disable, and quotes values in its errors.
func (p parameters) config() (pq.Config, error) {
	if err := p.check(); err != nil {
		return pq.Config{}, err
	}
	rest := maps.Clone(p)
	maps.DeleteFunc(rest, func(name, _ string) bool { return slices.Contains(unused, name) })
	servers, err := parseServers(rest.take("host"), rest.take("hostaddr"), rest.take("port"))
	if err != nil {
		return pq.Config{}, err
	}
	seconds, err := strconv.Atoi(cmp.Or(rest.take("connect_timeout"), "0"))
	if err != nil {
		return pq.Config{}, errors.New("connect_timeout should be a number of seconds")
	}
	application := cmp.Or(rest.take("application_name"), rest.take("fallback_application_name"), "reconcile")
	config := pq.Config{
		Host: servers[0].Host, Hostaddr: servers[0].Hostaddr, Port: servers[0].Port, Multi: servers[1:],
		Database: rest.take("dbname"), User: cmp.Or(rest.take("user"), systemUser()),
		Password: rest.take("password"), Passfile: rest.take("passfile"), Options: rest.take("options"),
		SSLCert: rest.take("sslcert"), SSLKey: rest.take("sslkey"), SSLRootCert: rest.take("sslrootcert"),
		ClientEncoding: "UTF8", Datestyle: "ISO, MDY", ConnectTimeout: time.Duration(seconds) * time.Second,

		ApplicationName:       application,
		SSLMode:               pq.SSLMode(rest.take("sslmode")),
		SSLNegotiation:        pq.SSLNegotiation(rest.take("sslnegotiation")),
		SSLSNI:                slices.Contains(truths, cmp.Or(rest.take("sslsni"), "1")),
		SSLInline:             slices.Contains(truths, rest.take("sslinline")),
		SSLMinProtocolVersion: pq.SSLProtocolVersion(rest.take("ssl_min_protocol_version")),
		SSLMaxProtocolVersion: pq.SSLProtocolVersion(rest.take("ssl_max_protocol_version")),
		MinProtocolVersion:    pq.ProtocolVersion(rest.take("min_protocol_version")),
		MaxProtocolVersion:    pq.ProtocolVersion(rest.take("max_protocol_version")),
		TargetSessionAttrs:    pq.TargetSessionAttrs(rest.take("target_session_attrs")),
		LoadBalanceHosts:      pq.LoadBalanceHosts(rest.take("load_balance_hosts")),
		Runtime:               rest,
	}
	if slices.ContainsFunc(slices.Collect(maps.Keys(rest)), sqltable.NamesSecret) {
		return pq.Config{}, sqltable.ErrSecretOption
	}
	config.SSLMode, err = sslMode(config, servers)
	return config, err
}

// takeKeepAlive removes the parameters for TCP keep-alives. What they leave out, or set to 0, gets Go's default.
func (p parameters) takeKeepAlive() (net.KeepAliveConfig, error) {
	var numbers [4]int
	names := []string{"keepalives", "keepalives_idle", "keepalives_interval", "keepalives_count"}
	p[names[0]] = cmp.Or(p[names[0]], "1")
	for i, name := range names {
		n, err := strconv.ParseUint(cmp.Or(p.take(name), "0"), 10, 15)
		if err != nil {
			return net.KeepAliveConfig{}, fmt.Errorf("%s should be a number up to 32767", name)
		}
		numbers[i] = int(n)
	}
	return net.KeepAliveConfig{
		Enable: numbers[0] != 0, Count: numbers[3],
		Idle: time.Duration(numbers[1]) * time.Second, Interval: time.Duration(numbers[2]) * time.Second,
	}, nil
}

// check refuses the parameters that cannot be honoured. Its errors quote no value.
func (p parameters) check() error {
	for name, value := range p {
		switch {
		case slices.Contains(unsupported, name):
			return fmt.Errorf("%s (%s) is not supported", name, variables[name])
		case value == "require" && (name == "gssencmode" || name == "channel_binding"):
			return fmt.Errorf("%s=require is not supported: use sslmode=verify-full", name)
		case choices[name] != nil && !slices.Contains(choices[name], value):
			return fmt.Errorf("%s should be one of %s", name, strings.Join(choices[name], ", "))
		case strings.Contains(value, "PRIVATE KEY") && !slices.Contains(truths, p["sslinline"]):
			return fmt.Errorf("%s holds a key in place of a path, which needs sslinline=true", name)
		}
	}
	return nil
}

// sslMode gives psql's default, and refuses a mode that is too weak for the other settings.
func sslMode(config pq.Config, servers []pq.ConfigMultihost) (pq.SSLMode, error) {
	mode := cmp.Or(config.SSLMode, pq.SSLModePrefer)
	optional := mode == pq.SSLModeDisable || mode == pq.SSLModeAllow || mode == pq.SSLModePrefer
	switch {
	case !slices.ContainsFunc(servers, func(server pq.ConfigMultihost) bool { return !isSocket(server) }):
		return pq.SSLModeDisable, nil
	case config.SSLRootCert == "system" && config.SSLMode != "" && mode != pq.SSLModeVerifyFull:
		return "", errors.New("sslrootcert=system needs sslmode=verify-full")
	case config.SSLRootCert == "system":
		return pq.SSLModeVerifyFull, nil
	case config.SSLNegotiation == pq.SSLNegotiationDirect && optional:
		return "", errors.New("sslnegotiation=direct needs sslmode=require, verify-ca or verify-full")
	}
	return mode, nil
}

// parseServers pairs up the comma-separated lists of host, hostaddr and port. One port serves every host.
func parseServers(host, hostaddr, port string) ([]pq.ConfigMultihost, error) {
	count := 1 + max(strings.Count(host, ","), strings.Count(hostaddr, ","))
	split := func(list string, shared bool) []string {
		if shared {
			return slices.Repeat([]string{list}, count)
		}
		return strings.Split(list, ",")
	}
	hosts, addresses := split(host, host == ""), split(hostaddr, hostaddr == "")
	ports := split(port, !strings.Contains(port, ","))
	if len(hosts) != count || len(addresses) != count || len(ports) != count {
		return nil, errors.New("host, hostaddr and port list different numbers of servers")
	}
	servers := make([]pq.ConfigMultihost, count)
	for i := range servers {
		number, err := strconv.ParseUint(cmp.Or(ports[i], "5432"), 10, 16)
		if err != nil {
			return nil, errors.New("port should be a number up to 65535")
		}
		address, err := netip.ParseAddr(addresses[i])
		if err != nil && addresses[i] != "" {
			return nil, errors.New("hostaddr should be an IP address")
		}
		servers[i] = pq.ConfigMultihost{Host: cmp.Or(hosts[i], "localhost"), Hostaddr: address, Port: uint16(number)}
	}
	return servers, nil
}

// systemUser returns the name of the account that runs the process, without a Windows domain.
func systemUser() string {
	account, err := user.Current()
	if err != nil {
		return os.Getenv("USER")
	}
	return account.Username[strings.LastIndex(account.Username, `\`)+1:]
}
