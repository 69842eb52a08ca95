package trino

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"maps"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/jmoiron/sqlx"
	"github.com/trinodb/trino-go-client/trino"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

// pinned holds the session properties that are set in every catalog that has
// them. Otherwise a connector drops the columns whose type it does not know,
// and may round the decimals that are too wide for it. Both now come as text.
var pinned = map[string]string{"unsupported_type_handling": "CONVERT_TO_VARCHAR", "decimal_mapping": "STRICT"}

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

	mu      sync.Mutex
	config  *trino.Config
	settled bool
}

func newConnector(address sqltable.Address) (*connector, error) {
	server, options := *address.URL, address.URL.Query()
	server.Scheme = "https"
	config, err := trino.ParseDSN(server.String())
	if err != nil {
		// The driver's message may quote an option, and with it a secret.
		return nil, errors.New("a Trino address should read trino://user@host:8080/catalog or .../catalog/schema, with options as trino-go-client spells them")
	}
	if server.Hostname() == "" || config.Catalog == "" {
		return nil, errors.New("a Trino address needs a host and a catalog, as in trino://user@host:8080/catalog#schema.table")
	}
	tlsConfig, err := config.TLSConfig()
	if err != nil {
		return nil, err
	}
	password, _ := server.User.Password()
	asked, err := strconv.ParseBool(cmp.Or(options.Get("SSL"), "false"))
	if err != nil {
		return nil, errors.New("the option SSL should be true or false")
	}
	c := &connector{config: config, mustEncrypt: asked || tlsConfig != nil || config.SSLVerification != "" ||
		password != "" || config.AccessToken != "" || len(config.ExtraCredentials) > 0 || config.KerberosEnabled || config.ExternalAuthentication}
	if server.Port() == "" && !c.mustEncrypt {
		server.Host += ":8080"
	}
	if server.User.Username() == "" && !c.mustEncrypt {
		server.User = url.User("reconcile")
	}
	options.Del("catalog")
	options.Del("schema")
	config.ServerURI = (&url.URL{Scheme: server.Scheme, User: server.User, Host: strings.ToLower(server.Host)}).String()
	c.login = config.ServerURI + "?" + options.Encode()

	// Trino answers every poll within seconds, so any long silence is a stall.
	c.transport = &http.Transport{
		Proxy: http.ProxyFromEnvironment, TLSClientConfig: tlsConfig, MaxIdleConnsPerHost: 16, IdleConnTimeout: address.Stall / 3,
		DialContext: func(ctx context.Context, network, host string) (net.Conn, error) {
			return sqltable.Dial(ctx, network, host, address.Stall)
		},
	}
	config.SSLCert, config.SSLCertPath, config.SSLVerification = "", "", ""
	config.SSLClientCert, config.SSLClientCertPath, config.SSLClientKey, config.SSLClientKeyPath = "", "", "", ""
	config.Catalog, config.Schema = strings.ToLower(config.Catalog), strings.ToLower(config.Schema)
	config.Source, config.TimeZone = cmp.Or(options.Get("source"), "reconcile"), "UTC"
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
	if !c.settled {
		if err := c.settle(ctx); err != nil {
			return nil, err
		}
	}
	link := &link{connector: c}
	opener, err := c.opener(link)
	if err != nil {
		return nil, err
	}
	inner, err := opener.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return conn{inner.(*trino.Conn), link}, nil
}

func (c *connector) opener(link *link) (*trino.Connector, error) {
	c.config.HTTPClient = &http.Client{Transport: link}
	return trino.NewConnector(c.config)
}

// settle finds out whether the server speaks TLS, and which properties to pin.
func (c *connector) settle(ctx context.Context) error {
	properties, err := c.showSession(ctx)
	if errors.Is(err, http.ErrSchemeMismatch) {
		if c.mustEncrypt {
			return errNoTLS
		}
		c.config.ServerURI = strings.Replace(c.config.ServerURI, "https", "http", 1)
		properties, err = c.showSession(ctx)
	}
	if err != nil {
		return err
	}
	session := map[string]string{}
	for _, p := range properties {
		_, name, _ := strings.Cut(p.Name, ".")
		if wanted, ok := pinned[name]; ok && !strings.EqualFold(p.Value, wanted) {
			session[p.Name] = wanted
		}
	}
	maps.Copy(session, c.config.SessionProperties)
	c.config.SessionProperties, c.settled = session, true
	return nil
}

type property struct {
	Name  string `db:"Name"`
	Value string `db:"Value"`
}

func (c *connector) showSession(ctx context.Context) (properties []property, err error) {
	opener, err := c.opener(&link{connector: c})
	if err != nil {
		return nil, err
	}
	pool := sqlx.NewDb(sql.OpenDB(opener), "").Unsafe()
	defer pool.Close()
	err = pool.SelectContext(ctx, &properties, "SHOW SESSION LIKE '%.%'")
	return properties, plain(err)
}
