package postgres

import (
	"context"
	"net"
	"sync/atomic"
	"time"

	"github.com/reconcile/reconcile/dialects/watchdog"
)

// cancelGrace is how long a server has to answer a request to cancel.
const cancelGrace = 2 * time.Second

// dialer makes the sockets of one connection.
type dialer struct {
	stall     time.Duration
	keepAlive net.KeepAliveConfig
	// prefersTLS is set where lib/pq dials again if the server has no TLS.
	prefersTLS bool
	socket     atomic.Pointer[watchdog.Socket]
	connected  atomic.Bool
	// first is the socket on which TLS is tried, if that is only preferred.
	first *greetedSocket
}

// greetedSocket keeps the start of the server's first answer.
type greetedSocket struct {
	*watchdog.Socket
	greeting []byte
}

func (s *greetedSocket) Read(p []byte) (int, error) {
	n, err := s.Socket.Read(p)
	if len(s.greeting) < 2 {
		s.greeting = append(s.greeting, p[:min(n, 2)]...)
	}
	return n, err
}

// declinedTLS reports whether all that the server has said is that it has no TLS.
func (s *greetedSocket) declinedTLS() bool { return s != nil && string(s.greeting) == "N" }

func (d *dialer) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	cancelling := d.connected.Load()
	switch {
	case cancelling:
		// Once connected, lib/pq dials only to cancel its statement. It then waits for an answer on the first socket,
		// which never comes if that has stalled.
		time.AfterFunc(cancelGrace, d.hangUp)
	case d.first.declinedTLS():
		// As in libpq, the session goes on without TLS on the same socket, which spares the server a second process.
		d.first = nil
		return d.socket.Load(), nil
	default:
		d.hangUp() // lib/pq leaves the socket open when it falls back from TLS.
	}
	socket, err := watchdog.Dial(ctx, network, address, d.stall)
	if err != nil {
		return nil, err
	}
	if tcp, ok := socket.Conn.(*net.TCPConn); ok {
		_ = tcp.SetKeepAliveConfig(d.keepAlive) // As in libpq, a system that lacks a setting does without it.
	}
	if cancelling {
		return socket, nil
	}
	d.socket.Store(socket)
	if !d.prefersTLS {
		return socket, nil
	}
	d.first = &greetedSocket{Socket: socket}
	return d.first, nil
}

func (d *dialer) Dial(network, address string) (net.Conn, error) {
	return d.DialContext(context.Background(), network, address)
}

func (d *dialer) DialTimeout(network, address string, _ time.Duration) (net.Conn, error) {
	return d.Dial(network, address)
}

func (d *dialer) hangUp() {
	socket := d.socket.Load()
	if socket != nil {
		_ = socket.Close() // It may be closed already.
	}
}
