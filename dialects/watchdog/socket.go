package watchdog

import (
	"bufio"
	"context"
	"errors"
	"net"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	connectTimeout = 10 * time.Second
	socketBuffer   = 64 << 10
	// maxUnknownAnswers is how many checks in a row may fail to tell whether the server is working, before the socket
	// counts as stalled.
	maxUnknownAnswers = 60
)

// Socket is a connection that fails when it stalls. A deadline cannot tell a
// stall from a slow statement, so after a silence the server is asked whether
// it is still at work.
type Socket struct {
	net.Conn
	reader *bufio.Reader
	// pending counts the reads and writes under way. transferEvents grows whenever one begins or ends.
	pending, transferEvents atomic.Int64
	// listening is set from a read until the next write. stalled is set once the watchdog has closed the socket.
	listening, stalled atomic.Bool
	monitor            atomic.Pointer[Monitor]
	stop               context.CancelFunc
}

// Dial opens a socket that fails once it has waited about stall for an idle server.
func Dial(ctx context.Context, network, address string, stall time.Duration) (*Socket, error) {
	conn, err := (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.WithoutCancel(ctx))
	s := &Socket{Conn: conn, reader: bufio.NewReaderSize(conn, socketBuffer), stop: stop}
	go s.watch(ctx, stall/3)
	return s, nil
}

// SetMonitor gives the socket a way to ask about its session, once that exists. Until then any long silence is a stall.
func (s *Socket) SetMonitor(monitor *Monitor) { s.monitor.Store(monitor) }

func (s *Socket) Read(p []byte) (int, error) {
	if s.reader.Buffered() > 0 {
		return s.reader.Read(p)
	}
	s.listening.Store(true)
	return s.track(s.reader.Read, p)
}

// Write sends a large message in pieces, so that progress over a slow network is not mistaken for silence.
func (s *Socket) Write(p []byte) (written int, err error) {
	s.listening.Store(false)
	for written < len(p) && err == nil {
		var n int
		n, err = s.track(s.Conn.Write, p[written:min(len(p), written+socketBuffer)])
		written += n
	}
	return written, err
}

// track runs one read or write, and records it for watch.
func (s *Socket) track(transfer func([]byte) (int, error), p []byte) (int, error) {
	s.pending.Add(1)
	s.transferEvents.Add(1)
	n, err := transfer(p)
	s.transferEvents.Add(1)
	s.pending.Add(-1)
	if err != nil && s.stalled.Load() {
		err = errStalled
	}
	return n, err
}

// MidExchange reports whether the server may still be running a statement. A driver that ends a session in good order
// writes a last message first, so this is true only if the driver closes the socket to abandon a statement.
func (s *Socket) MidExchange() bool { return s.listening.Load() || s.pending.Load() > 0 }

// Close closes the connection and ends the watch.
func (s *Socket) Close() error {
	s.stop()
	return s.Conn.Close()
}

// SyscallConn lets a driver see that an idle connection has been closed.
func (s *Socket) SyscallConn() (syscall.RawConn, error) {
	conn, ok := s.Conn.(syscall.Conn)
	if !ok {
		return nil, errors.ErrUnsupported
	}
	return conn.SyscallConn()
}

// watch closes the socket once it has stalled. It waits for two "idle" answers in a row, since a statement may end just
// as the server is asked.
func (s *Socket) watch(ctx context.Context, interval time.Duration) {
	var idleAnswers, unknownAnswers int
	for idleAnswers < 2 && unknownAnswers < maxUnknownAnswers {
		transferEvents := s.transferEvents.Load()
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
		}
		silent := func() bool { return s.pending.Load() > 0 && s.transferEvents.Load() == transferEvents }
		answer := working
		if silent() {
			answer = s.ask(ctx, interval)
		}
		switch {
		case answer == working || !silent():
			idleAnswers, unknownAnswers = 0, 0
		case answer == idle:
			idleAnswers++
		default:
			unknownAnswers++
		}
	}
	s.stalled.Store(true)
	_ = s.Close() // The waiting read or write reports the failure.
}

func (s *Socket) ask(ctx context.Context, timeout time.Duration) activity {
	monitor := s.monitor.Load()
	if monitor == nil {
		return idle
	}
	ctx, cancel := context.WithTimeout(ctx, max(timeout, time.Second))
	defer cancel()
	return monitor.ask(ctx)
}
