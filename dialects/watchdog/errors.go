package watchdog

import (
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"net"
)

var errStalled = errors.New("the server sent nothing, and is not working on the statement")

// ConnectionLost reports whether an error means that a connection could not be made, was cut, or has stalled.
func ConnectionLost(err error) bool {
	for _, cause := range []error{driver.ErrBadConn, sql.ErrConnDone, io.EOF, io.ErrUnexpectedEOF, errStalled} {
		if errors.Is(err, cause) {
			return true
		}
	}
	return errors.As(err, new(*net.OpError))
}
