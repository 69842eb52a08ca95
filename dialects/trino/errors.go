package trino

import (
	"crypto/tls"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/trinodb/trino-go-client/trino"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

// transientErrors names the errors of a cluster that has lost a node, or is starting, stopping or busy.
var transientErrors = []string{
	"ABANDONED_TASK", "NO_NODES_AVAILABLE", "PAGE_TRANSPORT_ERROR", "PAGE_TRANSPORT_TIMEOUT", "QUERY_QUEUE_FULL",
	"REMOTE_HOST_GONE", "REMOTE_TASK_ERROR", "REMOTE_TASK_FAILED", "REMOTE_TASK_MISMATCH",
	"SERVER_SHUTTING_DOWN", "SERVER_STARTING_UP", "TOO_MANY_REQUESTS_FAILED",
}

func (dialect) Diagnose(err error) (sqltable.Fault, bool) {
	failure, ok := errors.AsType[*trino.ErrTrino](err)
	if ok {
		return diagnoseQuery(failure.ErrorName), true
	}
	if errors.As(err, new(*tls.CertificateVerificationError)) {
		const advice = "name the authority's certificate with ?SSLCertPath=ca.pem"
		return sqltable.Fault{QuotesNoValue: true, Advice: advice}, true
	}
	response, ok := errors.AsType[*trino.ErrQueryFailed](err)
	if !ok || response.StatusCode == 0 {
		return sqltable.Fault{}, false
	}
	// A coordinator that has restarted no longer knows the query.
	restarted := response.StatusCode == http.StatusNotFound && strings.Contains(err.Error(), "Query not found")
	fault := sqltable.Fault{QuotesNoValue: true, Transient: restarted || response.StatusCode >= http.StatusBadGateway}
	if response.StatusCode == http.StatusUnauthorized {
		fault.Advice = "check the user, and the password or accessToken"
	}
	return fault, true
}

func diagnoseQuery(errorName string) sqltable.Fault {
	fault := sqltable.Fault{Code: errorName, Transient: slices.Contains(transientErrors, errorName)}
	switch errorName {
	case "SYNTAX_ERROR":
		fault.Malformed = true
	case "EXCEEDED_LOCAL_MEMORY_LIMIT", "EXCEEDED_GLOBAL_MEMORY_LIMIT", "CLUSTER_OUT_OF_MEMORY":
		fault.Advice = "turn on spilling in the cluster, compare a part at a time with --where, or use --strategy scan"
	case "CATALOG_NOT_FOUND":
		fault.Advice = "the catalog is the part of the address after the port"
	case "PERMISSION_DENIED":
		fault.Advice = "the user needs SELECT on every column, and the session properties in docs/trino.md"
	}
	fault.QuotesNoValue = fault.Transient || fault.Advice != ""
	return fault
}

// serverError takes the server's error out of the driver's, which calls a failed query "200 OK".
func serverError(err error) error {
	failure, ok := errors.AsType[*trino.ErrTrino](err)
	if ok {
		return failure
	}
	return err
}

// hasErrorName reports whether err is the server's, with one of the names.
func hasErrorName(err error, names ...string) bool {
	failure, ok := errors.AsType[*trino.ErrTrino](err)
	return ok && slices.Contains(names, failure.ErrorName)
}
