package trino

import (
	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

const engine = "trino"

type dialect struct {
	cluster *connector
	// catalog and schema are where names without one are looked up. The schema may be empty.
	catalog, schema string
	zeroDatesNull   bool
}

// Open returns the catalog at an address such as trino://user@host:8080/catalog, without connecting.
func Open(c dataset.Connection) (*sqltable.Database, error) {
	address, err := sqltable.ParseAddress(c)
	if err != nil {
		return nil, err
	}
	cluster, err := newConnector(address, c.Zone)
	if err != nil {
		return nil, err
	}
	d := dialect{cluster, cluster.config.Catalog, cluster.config.Schema, c.ZeroDatesNull}
	return sqltable.Open(d, cluster, address.Shown, c), nil
}

// connectorName names the connector of the catalog. It is known once a connection has been made.
func (d dialect) connectorName() string { return d.cluster.connectors[d.catalog] }

func (dialect) Quote(name string) string { return sqltable.QuoteWith(`"`, name) }

func quoteText(text string) string { return sqltable.QuoteWith(`'`, text) }

// explainValidate is [sqltable.Syntax.Validate]. The driver prepares a statement without asking the server.
func explainValidate(statement string) string { return "EXPLAIN (TYPE VALIDATE) " + statement }
