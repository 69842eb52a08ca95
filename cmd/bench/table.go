package main

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"

	"github.com/dustin/go-humanize"
)

// result is the measurements for one line of the table.
type result struct {
	name string
	// bytes is the size of all the datasets as text, and wire what passed to and from the servers.
	bytes float64
	wire  int64
	// note says how much of the tables was read, where that is counted.
	note string
	// tools starts with the binary under test.
	tools []*timings
}

func printHeader(w io.Writer, turns int) {
	fmt.Fprintf(w, "Medians of %d runs on %d cores. A ratio is the peer's time over ours.\n\n", turns, runtime.NumCPU())
	fmt.Fprintln(w, "| Work | Seconds | MB/s | Peak memory | On the wire | Peers |\n|---|--:|--:|--:|--:|---|")
}

func (r result) print(w io.Writer) {
	own, wire := r.tools[0], ""
	if r.wire > 0 {
		wire = fmt.Sprintf("%s (%.2f%%)", humanize.Bytes(uint64(r.wire)), 100*float64(r.wire)/r.bytes)
	}
	var peers []string
	if r.note != "" {
		peers = append(peers, r.note)
	}
	for _, peer := range r.tools[1:] {
		if errors.Is(peer.err, errRefused) {
			continue
		}
		verdict := "failed"
		if peer.err == nil {
			verdict = fmt.Sprintf("%.3f s, %d MB, **%.2fx**", peer.median(), peer.memory/1e6,
				peer.median()/own.median())
		}
		peers = append(peers, peer.tool.name+": "+verdict)
	}
	fmt.Fprintf(w, "| %s | %.3f | %.0f | %d MB | %s | %s |\n",
		r.name, own.median(), r.bytes/1e6/own.median(), own.memory/1e6, wire, strings.Join(peers, "; "))
}
