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
	exitError
)

// A command returns one of these errors to set the exit status after it has printed its own report. They are not
// printed.
var (
	errDrift    = errors.New("drift remains")
	errReported = errors.New("could not tell")
)

func main() {
	delayCollection()
	os.Exit(execute(os.Args[1:]))
}

// execute runs the command line, and returns the exit status.
func execute(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // A second signal ends the process at once.

	a := &app{stdout: os.Stdout, stderr: os.Stderr, args: args}
	root := a.rootCommand()
	root.SetArgs(args)
	err := root.ExecuteContext(ctx)
	switch {
	case err == nil:
		return exitAgree
	case errors.Is(err, errDrift):
		return exitDrift
	case !errors.Is(err, errReported):
		a.printError(err.Error())
	}
	return exitError
}
