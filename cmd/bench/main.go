// Bench times bin/reconcile and other tools in turns on the same generated
// data, checks every answer, and prints a Markdown table.
//
// It starts its own servers. Where the RECONCILE_TEST_* variables point at
// running ones, it uses those, and leaves the data in them for the next run.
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
		list   = flag.Bool("list", false, "only list the work")
		only   = flag.String("run", "", "time only the work whose name matches this `pattern`")
		skip   = flag.String("skip", "^$", "leave out the work and the peers whose names match this `pattern`")
	)
	flag.Parse()
	chosen, err := choose(allWork(*rows), *only, *skip)
	switch {
	case err != nil:
	case *list:
		for _, w := range chosen {
			fmt.Println(w.name)
		}
	default:
		err = bench(chosen, *binary, *dir, *turns)
	}
	if err != nil {
		log.Fatal(err)
	}
}

func choose(all []work, only, skip string) ([]work, error) {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return nil, err
	}
	unwanted, err := regexp.Compile(skip)
	if err != nil {
		return nil, err
	}
	var chosen []work
	for _, w := range all {
		if wanted.MatchString(w.name) && !unwanted.MatchString(w.name) {
			w.peers = slices.DeleteFunc(
				slices.Clone(w.peers),
				func(peer tool) bool { return unwanted.MatchString(peer.name) },
			)
			chosen = append(chosen, w)
		}
	}
	if len(chosen) == 0 {
		return nil, errors.New("no work matches; -list shows the names")
	}
	return chosen, nil
}

// bench goes on past work that fails, and reports it at the end.
func bench(chosen []work, binary, dir string, turns int) (failures error) {
	l, err := newLab(binary, dir)
	if err != nil {
		return err
	}
	defer func() { failures = errors.Join(failures, l.close()) }()
	printHeader(os.Stdout, turns)
	for _, w := range chosen {
		result, err := l.measure(w, max(turns, 1))
		if err != nil {
			failures = errors.Join(failures, fmt.Errorf("%s: %w", w.name, err))
			fmt.Printf("| %s | failed |\n", w.name)
			continue
		}
		result.print(os.Stdout)
	}
	return failures
}
