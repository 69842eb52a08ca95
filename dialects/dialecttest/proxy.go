package dialecttest

import (
	"context"
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// Proxy passes loopback TCP connections to a server, and misbehaves on request.
type Proxy struct {
	listener net.Listener
	upstream string
	close    context.CancelFunc
	links    sync.WaitGroup

	bytes, connections, faults, delay atomic.Int64
	fault                             atomic.Pointer[fault]

	// bitsPerSecond limits the replies of all the connections together, which keep the link busy until busyUntil.
	mu            sync.Mutex
	bitsPerSecond float64
	busyUntil     time.Time
}

// fault is what befalls a connection once the server has sent enough on it.
type fault struct {
	after int64
	stall bool
	left  atomic.Int64
}

// Always is the number of times for a fault that never passes.
const Always = 1 << 30

// NewProxy returns a proxy to a host and port that is closed when the test ends.
func NewProxy(t testing.TB, upstream string) *Proxy {
	t.Helper()
	p, err := ListenProxy(upstream)
	require(t, err)
	t.Cleanup(p.Close)
	return p
}

// ListenProxy is [NewProxy] outside a test.
func ListenProxy(upstream string) (*Proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	p := &Proxy{listener: listener, upstream: upstream, close: cancel}
	p.links.Go(func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			p.connections.Add(1)
			p.links.Go(func() { p.link(ctx, client) })
		}
	})
	return p, nil
}

// Addr is the host and port to connect to.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// Connections counts those that have been accepted.
func (p *Proxy) Connections() int64 { return p.connections.Load() }

// Bytes counts what has passed, both ways.
func (p *Proxy) Bytes() int64 { return p.bytes.Load() }

// Faults counts the connections that were cut or stalled.
func (p *Proxy) Faults() int64 { return p.faults.Load() }

// Delay adds to each round trip, without limiting the throughput.
func (p *Proxy) Delay(roundTrip time.Duration) { p.delay.Store(int64(roundTrip / 2)) }

// Limit has the server's replies share a link of some speed. 0 is no limit.
func (p *Proxy) Limit(bitsPerSecond float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.bitsPerSecond = bitsPerSecond
}

// transmit returns how long a reply that is ready now takes to cross the link, behind those that are on it.
func (p *Proxy) transmit(bytes int) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bitsPerSecond == 0 {
		return 0
	}
	wait := max(time.Until(p.busyUntil), 0) + time.Duration(8*float64(bytes)/p.bitsPerSecond*float64(time.Second))
	p.busyUntil = time.Now().Add(wait)
	return wait
}

// CutAfter closes a connection once the server has sent so many bytes on it,
// and does that so many times. It replaces any earlier fault.
func (p *Proxy) CutAfter(bytes int64, times int) { p.arm(&fault{after: bytes}, times) }

// StallAfter is [Proxy.CutAfter], but the connection stays open and falls silent.
func (p *Proxy) StallAfter(bytes int64, times int) { p.arm(&fault{after: bytes, stall: true}, times) }

func (p *Proxy) arm(f *fault, times int) {
	f.left.Store(int64(times))
	p.fault.Store(f)
}

// Close cuts every connection and takes no more.
func (p *Proxy) Close() {
	_ = p.listener.Close()
	p.close()
	p.links.Wait()
}

// link relays one connection until either end closes it.
func (p *Proxy) link(ctx context.Context, client net.Conn) {
	defer client.Close()
	server, err := net.Dial("tcp", p.upstream)
	if err != nil {
		return
	}
	defer server.Close()
	ctx, cut := context.WithCancel(ctx)
	defer cut()
	p.links.Go(func() {
		defer cut()
		for chunk := range p.receive(ctx, client, func(int) time.Duration { return 0 }) {
			p.send(server, chunk)
		}
	})
	p.links.Go(func() {
		if stalled := p.relayReplies(client, p.receive(ctx, server, p.transmit)); !stalled {
			cut()
		}
	})
	<-ctx.Done()
}

func (p *Proxy) relayReplies(client net.Conn, replies <-chan packet) (stalled bool) {
	var sent int64
	for chunk := range replies {
		size := int64(len(chunk.data))
		if f := p.fault.Load(); f != nil && sent+size > f.after && f.left.Add(-1) >= 0 {
			p.faults.Add(1)
			chunk.data = chunk.data[:max(0, f.after-sent)]
			p.send(client, chunk)
			return f.stall
		}
		p.send(client, chunk)
		sent += size
	}
	return false
}

// packet is bytes on their way, and the time at which they arrive.
type packet struct {
	data []byte
	due  time.Time
}

func (p *Proxy) receive(ctx context.Context, from net.Conn, transmit func(bytes int) time.Duration) <-chan packet {
	packets := make(chan packet, 256)
	p.links.Go(func() {
		defer close(packets)
		buffer := make([]byte, 64<<10)
		for {
			n, err := from.Read(buffer)
			if err != nil {
				return
			}
			due := time.Now().Add(transmit(n) + time.Duration(p.delay.Load()))
			select {
			case packets <- packet{append([]byte(nil), buffer[:n]...), due}:
			case <-ctx.Done():
				return
			}
		}
	})
	return packets
}

func (p *Proxy) send(to net.Conn, chunk packet) {
	time.Sleep(time.Until(chunk.due))
	p.bytes.Add(int64(len(chunk.data)))
	_, _ = to.Write(chunk.data) // The reader of that connection sees it fail.
}
