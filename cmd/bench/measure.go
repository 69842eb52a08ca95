package main

import (
	"bytes"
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

// runs is how one tool did in its turns.
type runs struct {
	tool   tool
	places []place
	times  []time.Duration
	// memory is the peak of any one process, in bytes.
	memory int64
	// err is why a peer dropped out.
	err error
}

func (r *runs) median() float64 {
	slices.Sort(r.times)
	return (r.times[len(r.times)/2] + r.times[(len(r.times)-1)/2]).Seconds() / 2
}

func (l *lab) measure(w work, turns int) (result, error) {
	r := result{name: w.name}
	var places []place
	for _, d := range w.data {
		p, err := l.provide(d)
		if err != nil {
			return r, err
		}
		size, err := l.size(d)
		if err != nil {
			return r, err
		}
		places, r.bytes = append(places, p), r.bytes+size
	}

	// The first run counts the bytes on the wire and warms the caches. It is not timed.
	proxied, proxies, err := throughProxies(places)
	for _, proxy := range proxies {
		defer proxy.Close()
	}
	if err == nil {
		err = l.turn(w, &runs{tool: w.ours, places: proxied})
	}
	if err != nil {
		return r, err
	}
	for _, proxy := range proxies {
		r.wire += proxy.Bytes()
		proxy.Delay(w.delay)
	}

	r.tools = []*runs{{tool: w.ours, places: places}}
	if w.delay > 0 {
		r.tools[0].tool.name = "no delay"
		r.tools = slices.Insert(r.tools, 0, &runs{tool: w.ours, places: proxied})
	}
	for _, peer := range w.peers {
		if peer.program == "" || l.has(peer.program) {
			r.tools = append(r.tools, &runs{tool: peer, places: places})
		} else {
			log.Printf("%s: %s is not on the PATH", w.name, peer.program)
		}
	}
	for range turns {
		for _, contender := range r.tools {
			if contender.err == nil {
				contender.err = l.turn(w, contender)
				if contender.err != nil {
					log.Printf("%s: %v", w.name, contender.err)
				}
			}
		}
	}
	return r, r.tools[0].err
}

func throughProxies(places []place) (proxied []place, proxies []*dialecttest.Proxy, err error) {
	for _, p := range places {
		if p.db != nil && p.db.Engine != dialecttest.SQLite {
			proxy, err := dialecttest.ListenProxy(p.db.Addr())
			if err != nil {
				return nil, proxies, err
			}
			p.url, proxies = p.db.Via(proxy.Addr()), append(proxies, proxy)
		}
		proxied = append(proxied, p)
	}
	return proxied, proxies, nil
}

// turn runs a tool once and checks its answer.
func (l *lab) turn(w work, r *runs) (err error) {
	places := slices.Clone(r.places)
	if w.writes {
		places[1], err = l.freshCopy(places[1])
		if err != nil {
			return err
		}
	}
	out, err := os.Create(filepath.Join(l.scratch, "out"))
	if err != nil {
		return err
	}
	defer out.Close()
	var complaints bytes.Buffer
	cmd := l.shell(r.tool.script(places))
	cmd.Stdout, cmd.Stderr = out, &complaints

	start := time.Now()
	if err := cmd.Run(); err != nil && (cmd.ProcessState == nil || cmd.ProcessState.ExitCode() != r.tool.differs) {
		return fmt.Errorf("%s: %w: %.2000s", r.tool.name, err, &complaints)
	}
	r.times = append(r.times, time.Since(start))
	memory, err := l.peakMemory()
	r.memory = max(r.memory, memory)
	if err != nil || r.tool.check == nil {
		return err
	}
	_, err = out.Seek(0, io.SeekStart)
	err = errors.Join(err, r.tool.check(out, places))
	if err != nil {
		return fmt.Errorf("%s: %w: %.2000s", r.tool.name, err, &complaints)
	}
	return nil
}
