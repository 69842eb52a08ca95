package trino

import (
	"context"
	"database/sql/driver"
	"errors"
	"net/http"
	"regexp"
	"sync/atomic"
	"time"

	"github.com/trinodb/trino-go-client/trino"
)

const cancelTimeout = 3 * time.Second

var errNoTLS = errors.New("the server answers without TLS, and a password or token is never sent in the clear: " +
	"use its HTTPS port, and behind a proxy set http-server.process-forwarded=true")

// pollPath captures the last part of a query's id, which names its coordinator.
var pollPath = regexp.MustCompile(`/v1/statement/\w+/\d+_\d+_\d+_(\w+)/`)

// roundTripper sends one connection's requests.
type roundTripper struct {
	connector *connector
	// useServerZone removes the time zone that the driver always sends, so that the server uses its own.
	useServerZone bool
	// poll is the last request for the results of the running query.
	poll atomic.Pointer[http.Request]
}

// RoundTrip checks every request, since the server chooses the URL of each poll.
func (r *roundTripper) RoundTrip(request *http.Request) (*http.Response, error) {
	if r.connector.mustEncrypt && request.URL.Scheme != "https" {
		return nil, errNoTLS
	}
	if r.useServerZone {
		request = request.Clone(request.Context())
		request.Header.Del("X-Trino-Time-Zone")
	}
	match := pollPath.FindStringSubmatch(request.URL.Path)
	if match != nil {
		r.poll.Store(request)
		r.connector.coordinator.Store(match[1])
	}
	return r.connector.transport.RoundTrip(request)
}

// conn stops its query when it is dropped. The driver leaves one running if the
// context ends while rows are on their way.
type conn struct {
	*trino.Conn
	transport *roundTripper
}

// QueryContext is missing from the driver's connections, which only prepare.
func (c conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	statement, err := c.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	result, err := statement.(driver.StmtQueryContext).QueryContext(ctx, args)
	if err != nil {
		return nil, errors.Join(serverError(err), statement.Close())
	}
	return rows{result, statement}, nil
}

type rows struct {
	driver.Rows
	statement driver.Stmt
}

func (r rows) Next(dest []driver.Value) error { return serverError(r.Rows.Next(dest)) }

func (r rows) Close() error { return errors.Join(r.Rows.Close(), r.statement.Close()) }

// IsValid is asked when the connection goes back to the pool, with its query done.
func (c conn) IsValid() bool {
	c.transport.poll.Store(nil)
	return c.Conn.IsValid()
}

func (c conn) Close() error {
	poll := c.transport.poll.Load()
	if poll == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), cancelTimeout)
	defer cancel()
	request := poll.Clone(ctx)
	request.Method = http.MethodDelete
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}
