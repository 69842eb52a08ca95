package trino

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/jmoiron/sqlx"
)

const decimalMapping = "decimal_mapping"

// requiredProperties holds the session properties that are set in every catalog that has them. Without them a
// connector hides the columns whose type it does not know, and may round wide decimals. With them both come as text.
var requiredProperties = map[string]string{"unsupported_type_handling": "CONVERT_TO_VARCHAR", decimalMapping: "STRICT"}

// serverInfo is what the first connection learns of the server. It does not change afterwards.
type serverInfo struct {
	// serverZone is the time zone of a session that names none.
	serverZone string
	// connectors has the connector's name for each catalog.
	connectors map[string]string
	// roundsDecimals holds the catalogs that round wide decimals unless a session says otherwise.
	roundsDecimals map[string]bool
}

// hasLossyCatalog reports whether any catalog is known to change values.
func (i serverInfo) hasLossyCatalog() bool {
	isLossy := func(connector string) bool { return remoteEngines[connector] != nil }
	return len(i.roundsDecimals) > 0 || slices.ContainsFunc(slices.Collect(maps.Values(i.connectors)), isLossy)
}

// initialize finds out whether the server speaks TLS, and prepares the settings of every session.
func (c *connector) initialize(ctx context.Context) error {
	err := c.inspectServer(ctx)
	if !errors.Is(err, http.ErrSchemeMismatch) {
		return err
	}
	if c.mustEncrypt {
		return errNoTLS
	}
	c.config.ServerURI = strings.Replace(c.config.ServerURI, "https", "http", 1)
	return c.inspectServer(ctx)
}

func (c *connector) inspectServer(ctx context.Context) error {
	driverConnector, err := c.driverConnector(&roundTripper{connector: c, useServerZone: true})
	if err != nil {
		return err
	}
	pool := sqlx.NewDb(sql.OpenDB(driverConnector), "").Unsafe()
	defer pool.Close()

	var properties []struct {
		Name    string `db:"Name"`
		Value   string `db:"Value"`
		Default string `db:"Default"`
	}
	if err := pool.SelectContext(ctx, &properties, "SHOW SESSION LIKE '%.%'"); err != nil {
		return serverError(err)
	}
	var catalogs []struct{ Name, Connector, Zone string }
	err = pool.SelectContext(ctx, &catalogs,
		"SELECT catalog_name name, connector_name connector, current_timezone() zone FROM system.metadata.catalogs")
	if err != nil {
		return serverError(err)
	}

	c.serverInfo = serverInfo{connectors: map[string]string{}, roundsDecimals: map[string]bool{}}
	for _, catalog := range catalogs {
		c.connectors[catalog.Name], c.serverZone = catalog.Connector, catalog.Zone
	}
	session := map[string]string{}
	maps.Copy(session, c.config.SessionProperties)
	for _, p := range properties {
		catalog, name, _ := strings.Cut(p.Name, ".")
		wanted, required := requiredProperties[name]
		if required && !strings.EqualFold(p.Value, wanted) {
			session[p.Name] = wanted
		}
		if name == decimalMapping && !strings.EqualFold(p.Default, wanted) {
			c.roundsDecimals[catalog] = true
		}
	}
	c.config.SessionProperties = session
	return nil
}
