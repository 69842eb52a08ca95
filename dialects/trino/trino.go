// Package trino is the dialect of Trino, on trinodb/trino-go-client. It only
// reads, and it can have the cluster join two of its tables.
package trino

import (
	"crypto/tls"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/trinodb/trino-go-client/trino"

	"github.com/reconcile/reconcile/dialects/sqltable"
	"github.com/reconcile/reconcile/reconcile"
)

const engine = "trino"

type dialect struct {
	cluster *connector
	// catalog and schema are where names without one are looked up. The schema may be empty.
	catalog, schema string
}

// Open returns the catalog at an address such as trino://user@host:8080/catalog, without connecting.
func Open(c reconcile.Connection) (*sqltable.Database, error) {
	address, err := sqltable.ParseAddress(c)
	if err != nil {
		return nil, err
	}
	cluster, err := newConnector(address)
	if err != nil {
		return nil, err
	}
	d := dialect{cluster, cluster.config.Catalog, cluster.config.Schema}
	return sqltable.Open(d, cluster, address.Shown, c), nil
}

func (dialect) Quote(name string) string { return sqltable.QuoteWith(`"`, name) }

func quoteText(text string) string { return sqltable.QuoteWith(`'`, text) }

// Validation is needed because the driver prepares a statement without asking the server.
func (dialect) Validation(statement string) string { return "EXPLAIN (TYPE VALIDATE) " + statement }

// passing names the errors of a cluster that has lost a node, or is starting, stopping or busy.
var passing = []string{
	"ABANDONED_TASK", "NO_NODES_AVAILABLE", "PAGE_TRANSPORT_ERROR", "PAGE_TRANSPORT_TIMEOUT", "QUERY_QUEUE_FULL",
	"REMOTE_HOST_GONE", "REMOTE_TASK_ERROR", "REMOTE_TASK_FAILED", "REMOTE_TASK_MISMATCH",
	"SERVER_SHUTTING_DOWN", "SERVER_STARTING_UP", "TOO_MANY_REQUESTS_FAILED",
}

func (dialect) Diagnose(err error) (sqltable.Fault, bool) {
	if failure, ok := errors.AsType[*trino.ErrTrino](err); ok {
		fault := sqltable.Fault{Code: failure.ErrorName, Transient: slices.Contains(passing, failure.ErrorName)}
		switch failure.ErrorName {
		case "EXCEEDED_LOCAL_MEMORY_LIMIT", "EXCEEDED_GLOBAL_MEMORY_LIMIT", "CLUSTER_OUT_OF_MEMORY":
			fault.Advice = "turn on spilling in the cluster, compare a part at a time with --where, or use --strategy scan"
		case "CATALOG_NOT_FOUND":
			fault.Advice = "the catalog is the part of the address after the port"
		case "PERMISSION_DENIED":
			fault.Advice = "the user needs SELECT on every column, and the session properties in docs/scaling.md"
		}
		fault.Harmless = fault.Transient || fault.Advice != ""
		return fault, true
	}
	if errors.As(err, new(*tls.CertificateVerificationError)) {
		return sqltable.Fault{Harmless: true, Advice: "name the authority's certificate with ?SSLCertPath=ca.pem"}, true
	}
	refusal, ok := errors.AsType[*trino.ErrQueryFailed](err)
	if !ok || refusal.StatusCode == 0 {
		return sqltable.Fault{}, false
	}
	// A coordinator that has restarted no longer knows the query.
	fault := sqltable.Fault{Harmless: true, Transient: refusal.StatusCode == http.StatusNotFound && strings.Contains(err.Error(), "Query not found") ||
		refusal.StatusCode >= http.StatusBadGateway}
	if refusal.StatusCode == http.StatusUnauthorized {
		fault.Advice = "check the user, and the password or accessToken"
	}
	return fault, true
}
