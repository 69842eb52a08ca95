// Command reconcile proves that two tables agree, shows where they do not, and
// appends what is missing. Run "reconcile help" for its commands.
package main

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"
)

// The exit statuses, as diff(1) has them.
const (
	exitAgree = iota
	exitDrift
	exitTrouble
)

// These end a command that has already said what it found.
var (
	errDrift    = errors.New("drift remains")
	errReported = errors.New("could not tell")
)

func main() { os.Exit(execute(os.Args[1:])) }

func execute(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.

	a := &app{stdout: os.Stdout, stderr: os.Stderr}
	root := a.rootCommand()
	root.SetArgs(args)
	switch err := root.ExecuteContext(ctx); {
	case err == nil:
		return exitAgree
	case errors.Is(err, errDrift):
		return exitDrift
	case !errors.Is(err, errReported):
		a.complain(err.Error())
	}
	return exitTrouble
}
