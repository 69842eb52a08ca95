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

// link carries one connection's requests.
type link struct {
	connector *connector
	// poll is the last request for the results of the query in hand.
	poll atomic.Pointer[http.Request]
}

// RoundTrip checks every request, since the server chooses the URL of each poll.
func (l *link) RoundTrip(request *http.Request) (*http.Response, error) {
	if l.connector.mustEncrypt && request.URL.Scheme != "https" {
		return nil, errNoTLS
	}
	if match := pollPath.FindStringSubmatch(request.URL.Path); match != nil {
		l.poll.Store(request)
		l.connector.coordinator.Store(match[1])
	}
	return l.connector.transport.RoundTrip(request)
}

// conn stops its query when it is dropped. The driver leaves one running if the
// context ends while rows are on their way.
type conn struct {
	*trino.Conn
	link *link
}

// QueryContext is missing from the driver's connections, which only prepare.
func (c conn) QueryContext(ctx context.Context, query string, args []driver.NamedValue) (driver.Rows, error) {
	statement, err := c.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	result, err := statement.(driver.StmtQueryContext).QueryContext(ctx, args)
	if err != nil {
		return nil, errors.Join(plain(err), statement.Close())
	}
	return rows{result, statement}, nil
}

type rows struct {
	driver.Rows
	statement driver.Stmt
}

func (r rows) Next(dest []driver.Value) error { return plain(r.Rows.Next(dest)) }

func (r rows) Close() error { return errors.Join(r.Rows.Close(), r.statement.Close()) }

// plain takes the server's message out of the driver's, which calls a failed query "200 OK".
func plain(err error) error {
	if failure, ok := errors.AsType[*trino.ErrTrino](err); ok {
		return failure
	}
	return err
}

// IsValid is asked when the connection goes back to the pool, with its query done.
func (c conn) IsValid() bool {
	c.link.poll.Store(nil)
	return c.Conn.IsValid()
}

func (c conn) Close() error {
	poll := c.link.poll.Load()
	if poll == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), cancelTimeout)
	defer cancel()
	request := poll.Clone(ctx)
	request.Method = http.MethodDelete
	response, err := c.link.RoundTrip(request)
	if err != nil {
		return err
	}
	return response.Body.Close()
}
