package main

import (
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
)

func main() {
	log.SetFlags(0)
	var (
		rows   = flag.Int("rows", 2_000_000, "the size of the usual table; the others scale with it")
		turns  = flag.Int("turns", 3, "the timed runs of each tool")
		binary = flag.String("binary", "bin/reconcile", "the program to time")
		dir    = flag.String("dir", "", "a `folder` in which to keep the data files for the next run")
		list   = flag.Bool("list", false, "only list the benchmarks")
		only   = flag.String("run", "", "time only the benchmarks whose names match this `pattern`")
		skip   = flag.String("skip", "^$",
			"leave out the benchmarks and peers whose names match this `pattern`; ^peer/ matches every peer")
		against = flag.String("against", "", "the `path` of another reconcile binary to time on every line")
		forced  = flag.Bool("forced", false, "also time each strategy, forced, on every line that compares tables")
	)
	flag.Parse()
	all := allBenchmarks(*rows)
	for i := range all {
		if *forced {
			all[i] = all[i].besideForced()
		}
	}
	chosen, err := choose(all, *only, *skip)
	switch {
	case err != nil:
	case *list:
		for _, b := range chosen {
			fmt.Println(b.name)
		}
	default:
		err = bench(chosen, *binary, *against, *dir, *turns)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func choose(all []benchmark, only, skip string) ([]benchmark, error) {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return nil, err
	}
	unwanted, err := regexp.Compile(skip)
	if err != nil {
		return nil, err
	}
	var chosen []benchmark
	for _, b := range all {
		if wanted.MatchString(b.name) && !unwanted.MatchString(b.name) {
			b.peers = slices.DeleteFunc(slices.Clone(b.peers), func(peer tool) bool {
				return unwanted.MatchString(peer.name) || unwanted.MatchString("peer/"+peer.name)
			})
			chosen = append(chosen, b)
		}
	}
	if len(chosen) == 0 {
		return nil, errors.New("no benchmark matches; -list shows the names")
	}
	return chosen, nil
}

// bench runs the benchmarks and prints the table. It continues after one fails, and returns all the failures at the
// end.
func bench(chosen []benchmark, binary, against, dir string, turns int) (failures error) {
	h, err := newHarness(binary, against, dir)
	if err != nil {
		return err
	}
	defer func() { failures = errors.Join(failures, h.close()) }()
	printHeader(os.Stdout, turns)
	for _, b := range chosen {
		result, err := h.measure(b, max(turns, 1))
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", b.name, err))
			fmt.Printf("| %s | failed |\n", b.name)
			continue
		}
		result.print(os.Stdout)
	}
	return failures
}
