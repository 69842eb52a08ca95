package trino

import (
	"cmp"
	"context"
	"database/sql/driver"
	"errors"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/trinodb/trino-go-client/trino"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/dialects/watchdog"
)

// requestTries is low, since a read that fails is tried again as a whole.
const requestTries = 3

// connector opens connections to one coordinator.
type connector struct {
	transport *http.Transport
	// login is the address without its catalog and schema. It holds the secrets.
	login string
	// mustEncrypt is set unless the address allows plain HTTP.
	mustEncrypt bool
	// coordinator is the name that the server gives itself in the ids of its queries.
	coordinator atomic.Value

	// zone is the name of the time zone in which filters, queries and views run.
	zone string
	// views holds the FROM items of the views that have been described.
	views sync.Map

	mu          sync.Mutex
	config      *trino.Config
	initialized bool
	serverInfo
}

func newConnector(address sqltable.Address, zone *time.Location) (*connector, error) {
	server, options := *address.URL, address.URL.Query()
	server.Scheme = "https"
	config, err := trino.ParseDSN(server.String())
	if err != nil {
		// The driver's message may quote an option, and with it a secret.
		return nil, errors.New("a Trino address should read trino://user@host:8080/catalog or .../catalog/schema, " +
			"with options as trino-go-client spells them")
	}
	if server.Hostname() == "" || config.Catalog == "" {
		return nil, errors.New("a Trino address needs a host and a catalog, " +
			"as in trino://user@host:8080/catalog#schema.table")
	}
	tlsConfig, err := config.TLSConfig()
	if err != nil {
		return nil, err
	}
	password, _ := server.User.Password()
	wantsSSL, err := strconv.ParseBool(cmp.Or(options.Get("SSL"), "false"))
	if err != nil {
		return nil, errors.New("the option SSL should be true or false")
	}
	hasTLSOption := wantsSSL || tlsConfig != nil || config.SSLVerification != ""
	hasSecret := password != "" || config.AccessToken != "" || len(config.ExtraCredentials) > 0 ||
		config.KerberosEnabled || config.ExternalAuthentication
	c := &connector{config: config, mustEncrypt: hasTLSOption || hasSecret}
	if server.Port() == "" && !c.mustEncrypt {
		server.Host += ":8080"
	}
	if server.User.Username() == "" && !c.mustEncrypt {
		server.User = url.User("reconcile")
	}
	options.Del("catalog")
	options.Del("schema")
	origin := url.URL{Scheme: server.Scheme, User: server.User, Host: strings.ToLower(server.Host)}
	config.ServerURI = origin.String()
	c.login = config.ServerURI + "?" + options.Encode()

	// Trino answers every poll within seconds, so any long silence is a stall.
	c.transport = &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: tlsConfig,
		MaxIdleConnsPerHost: 16, IdleConnTimeout: address.Stall / 3,
		DialContext: func(ctx context.Context, network, host string) (net.Conn, error) {
			return watchdog.Dial(ctx, network, host, address.Stall)
		},
	}
	config.SSLCert, config.SSLCertPath, config.SSLVerification = "", "", ""
	config.SSLClientCert, config.SSLClientCertPath, config.SSLClientKey, config.SSLClientKeyPath = "", "", "", ""
	config.Catalog, config.Schema = strings.ToLower(config.Catalog), strings.ToLower(config.Schema)
	config.Source = cmp.Or(options.Get("source"), "reconcile")
	c.zone = cmp.Or(zone, time.UTC).String()
	config.TimeZone = c.zone
	if zone == time.Local {
		config.TimeZone = "" // The driver then finds the zone's name.
	}
	config.RequestRetryMaxAttempts = cmp.Or(config.RequestRetryMaxAttempts, new(requestTries))
	return c, nil
}

func (c *connector) Driver() driver.Driver { return &trino.Driver{} }

func (c *connector) Close() error {
	c.transport.CloseIdleConnections()
	return nil
}

func (c *connector) Connect(ctx context.Context) (driver.Conn, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if !c.initialized {
		if err := c.initialize(ctx); err != nil {
			return nil, err
		}
		c.initialized = true
	}
	transport := &roundTripper{connector: c}
	driverConnector, err := c.driverConnector(transport)
	if err != nil {
		return nil, err
	}
	inner, err := driverConnector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return conn{inner.(*trino.Conn), transport}, nil
}

func (c *connector) driverConnector(transport *roundTripper) (*trino.Connector, error) {
	c.config.HTTPClient = &http.Client{Transport: transport}
	return trino.NewConnector(c.config)
}
