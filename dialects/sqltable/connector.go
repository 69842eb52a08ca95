package sqltable

import (
	"context"
	"database/sql/driver"
	"fmt"
)

// Connector is a function that opens connections.
type Connector func(context.Context) (driver.Conn, error)

// Connect calls the function.
func (c Connector) Connect(ctx context.Context) (driver.Conn, error) { return c(ctx) }

// Driver is never used: connections are not opened by name.
func (Connector) Driver() driver.Driver { return nil }

// QueryText returns the one text that a statement selects, on a connection that is not yet in a pool.
func QueryText(ctx context.Context, conn driver.Conn, statement string) (string, error) {
	rows, err := conn.(driver.QueryerContext).QueryContext(ctx, statement, nil)
	if err != nil {
		return "", err
	}
	defer rows.Close()
	row := make([]driver.Value, 1)
	if err := rows.Next(row); err != nil {
		return "", err
	}
	return fmt.Sprintf("%s", row[0]), nil
}
