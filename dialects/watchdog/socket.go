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
	// maxDoubts is how many checks in a row may fail to tell whether the server is working.
	maxDoubts = 60
)

// Socket is a connection that fails when it stalls. A deadline cannot tell a
// stall from a slow statement, so after a silence the server is asked whether
// it is still at work.
type Socket struct {
	net.Conn
	reader *bufio.Reader
	// pending counts the reads and writes under way, and moves those begun or ended.
	pending, moves atomic.Int64
	// listening is set from a read until the next write.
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

// SetMonitor is called once the session exists. Until then any long silence is a stall.
func (s *Socket) SetMonitor(monitor *Monitor) { s.monitor.Store(monitor) }

func (s *Socket) Read(p []byte) (int, error) {
	if s.reader.Buffered() > 0 {
		return s.reader.Read(p)
	}
	s.listening.Store(true)
	return s.move(s.reader.Read, p)
}

// Write sends a large message in pieces, so that a slow link is seen to move.
func (s *Socket) Write(p []byte) (written int, err error) {
	s.listening.Store(false)
	for written < len(p) && err == nil {
		var n int
		n, err = s.move(s.Conn.Write, p[written:min(len(p), written+socketBuffer)])
		written += n
	}
	return written, err
}

func (s *Socket) move(transfer func([]byte) (int, error), p []byte) (int, error) {
	s.pending.Add(1)
	s.moves.Add(1)
	n, err := transfer(p)
	s.moves.Add(1)
	s.pending.Add(-1)
	if err != nil && s.stalled.Load() {
		err = errStalled
	}
	return n, err
}

// MidExchange reports whether a driver that now closes the socket has left without a goodbye.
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

// watch wants two idle answers in a row, as a statement may end just when the server is asked.
func (s *Socket) watch(ctx context.Context, interval time.Duration) {
	var idles, doubts int
	for idles < 2 && doubts < maxDoubts {
		moves := s.moves.Load()
		select {
		case <-ctx.Done():
			return
		case <-time.After(interval):
		}
		silent := func() bool { return s.pending.Load() > 0 && s.moves.Load() == moves }
		answer := working
		if silent() {
			answer = s.ask(ctx, interval)
		}
		switch {
		case answer == working || !silent():
			idles, doubts = 0, 0
		case answer == idle:
			idles++
		default:
			doubts++
		}
	}
	s.stalled.Store(true)
	_ = s.Close() // The waiting read or write reports the failure.
}

func (s *Socket) ask(ctx context.Context, patience time.Duration) activity {
	monitor := s.monitor.Load()
	if monitor == nil {
		return idle
	}
	ctx, cancel := context.WithTimeout(ctx, max(patience, time.Second))
	defer cancel()
	return monitor.ask(ctx)
}
