package main

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/reconcile/reconcile/dialects/dialecttest"
)

// timings holds the measurements of one tool on one benchmark.
type timings struct {
	tool      tool
	locations []location
	times     []time.Duration
	// memory is the peak of any one process, in bytes.
	memory int64
	// err is the error of a failed run, after which the tool is not run again.
	err error
}

func (r *timings) median() float64 {
	slices.Sort(r.times)
	return (r.times[len(r.times)/2] + r.times[(len(r.times)-1)/2]).Seconds() / 2
}

func (r *timings) isFarBehind(other *timings) bool {
	return len(r.times) > 0 && len(other.times) > 0 && r.median() > 2*other.median()
}

// ensureAll returns the locations of a benchmark's datasets, and the size of those that ours reads.
func (h *harness) ensureAll(b benchmark) (locations []location, total float64, err error) {
	for i, d := range slices.Concat(b.data, b.peerData) {
		loc, err := h.ensure(d)
		var size float64
		if err == nil && i < len(b.data) {
			size, err = h.size(d)
		}
		if err != nil {
			return nil, 0, err
		}
		locations, total = append(locations, loc), total+size
	}
	return locations, total, nil
}

// measure runs each tool of a benchmark the given number of times, alternating between them.
func (h *harness) measure(b benchmark, turns int) (result, error) {
	r := result{name: b.name}
	locations, size, err := h.ensureAll(b)
	r.bytes = size
	if err != nil {
		return r, err
	}

	if b.tenancy != "" {
		r.bytes *= tenantCount
		if err := b.tenancy.ensure(h, locations); err != nil {
			return r, err
		}
	}
	if b.nights != nil {
		if locations, err = h.setUpNights(b, locations); err != nil {
			return r, err
		}
	}
	// The first run counts the bytes on the wire and warms the caches. It is not timed.
	proxied, proxies, err := throughProxies(locations)
	for _, proxy := range proxies {
		defer proxy.Close()
		proxy.Limit(b.link)
	}
	if err == nil {
		err = h.ensureMarks(b, proxied)
	}
	for _, proxy := range proxies {
		r.wire -= proxy.Bytes()
	}
	if err == nil {
		r.note, err = b.counter.during(locations[0], func() error {
			return h.runOnce(b, &timings{tool: b.ours, locations: proxied})
		})
	}
	if err != nil {
		return r, err
	}
	for _, proxy := range proxies {
		r.wire += proxy.Bytes()
		proxy.Delay(b.delay)
	}

	if b.link > 0 {
		locations = proxied
	}
	r.tools = []*timings{{tool: b.ours, locations: locations}}
	if b.delay > 0 {
		r.tools[0].tool.name = "no delay"
		r.tools = slices.Insert(r.tools, 0, &timings{tool: b.ours, locations: proxied})
	}
	if h.against != "" {
		other := b.ours
		other.name, other.binary = "against", h.against
		// It gets an untimed first run too, and the same route to the servers as the binary under test.
		err := h.runOnce(b, &timings{tool: other, locations: locations})
		if err != nil {
			return r, err
		}
		r.tools = slices.Insert(r.tools, 1, &timings{tool: other, locations: r.tools[0].locations})
	}
	r.tools = append(r.tools, h.peerTimings(b, r.tools[0].locations, locations)...)
	order := slices.Clone(r.tools)
	for range turns {
		h.runEach(b, order)
		if h.against != "" {
			// The two binaries alternate in going first, so that neither always runs on what the other has warmed.
			order[0], order[1] = order[1], order[0]
		}
	}
	return r, r.tools[0].err
}

// peerTimings returns an entry for each peer that is installed. Forced strategies take our own route to the servers.
func (h *harness) peerTimings(b benchmark, ours, theirs []location) (peers []*timings) {
	for _, peer := range b.peers {
		switch {
		case peer.forced:
			peers = append(peers, &timings{tool: peer, locations: ours})
		case peer.program == "" || h.isInstalled(peer.program):
			peers = append(peers, &timings{tool: peer, locations: theirs})
		default:
			log.Printf("%s: %s is not on the PATH", b.name, peer.program)
		}
	}
	return peers
}

// errRefused is the result of a forced strategy that cannot read a pair.
var errRefused = errors.New("the strategy was refused")

// runEach runs each tool once, except those that have already failed, and forced strategies that are far behind.
func (h *harness) runEach(b benchmark, tools []*timings) {
	for _, entry := range tools {
		if entry.err != nil || entry.tool.forced && entry.isFarBehind(tools[0]) {
			continue
		}
		entry.err = h.runOnce(b, entry)
		if entry.err != nil && !errors.Is(entry.err, errRefused) {
			log.Printf("%s: %v", b.name, entry.err)
		}
	}
}

func throughProxies(locations []location) (proxied []location, proxies []*dialecttest.Proxy, err error) {
	for _, loc := range locations {
		if loc.db != nil && loc.db.Engine != dialecttest.SQLite {
			proxy, err := dialecttest.ListenProxy(loc.db.Addr())
			if err != nil {
				return nil, proxies, err
			}
			loc.url, proxies = loc.db.Via(proxy.Addr()), append(proxies, proxy)
		}
		proxied = append(proxied, loc)
	}
	return proxied, proxies, nil
}

// runOnce runs a tool once and checks its answer.
func (h *harness) runOnce(b benchmark, r *timings) (err error) {
	locations := slices.Clone(r.locations)
	if b.writes {
		locations[1], err = h.freshCopy(locations[1], "scratch")
		if err != nil {
			return err
		}
	}
	if b.nights != nil && r.tool.name == b.ours.name {
		if err := cmp.Or(h.ensureMarks(b, locations), b.nights.passDay(locations)); err != nil {
			return err
		}
	}
	out, err := os.Create(filepath.Join(h.scratch, "out"))
	if err != nil {
		return err
	}
	defer out.Close()
	var stderr bytes.Buffer
	cmd := h.shell(cmp.Or(r.tool.binary, h.binary), r.tool.script(locations))
	cmd.Stdout, cmd.Stderr = out, &stderr

	start := time.Now()
	err = cmd.Run()
	if err != nil && (cmd.ProcessState == nil || cmd.ProcessState.ExitCode() != r.tool.diffStatus) {
		report, _ := os.ReadFile(out.Name()) // Without it the failure stands as it is.
		if r.tool.forced && bytes.Contains(append(report, stderr.Bytes()...), []byte("cannot read this pair")) {
			return errRefused
		}
		return fmt.Errorf("%s: %w: %.2000s", r.tool.name, err, &stderr)
	}
	r.times = append(r.times, time.Since(start))
	memory, err := h.peakMemory()
	r.memory = max(r.memory, memory)
	if err != nil || r.tool.check == nil {
		return err
	}
	_, err = out.Seek(0, io.SeekStart)
	err = errors.Join(err, r.tool.check(out, locations))
	if err != nil {
		return fmt.Errorf("%s: %w: %.2000s", r.tool.name, err, &stderr)
	}
	return nil
}
