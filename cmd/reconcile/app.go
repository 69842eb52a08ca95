package main

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"regexp"
	"slices"

	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"

	"github.com/reconcile/reconcile/config"
	"github.com/reconcile/reconcile/dialects"
	"github.com/reconcile/reconcile/dialects/files"
	"github.com/reconcile/reconcile/reconcile"
	"github.com/reconcile/reconcile/reconcile/job"
	"github.com/reconcile/reconcile/reconcile/report"
)

const defaultConfig = "reconcile.yaml"

// app holds the output streams and the global flags, which all commands share.
type app struct {
	stdout, stderr *os.File
	configPath     string
	// configGiven is set if --config was on the command line, even with its default value.
	configGiven     bool
	dryRun, verbose bool
	// args is the command line, without the program's name.
	args []string
}

var encoders = report.Encoders{
	CSV: func(w io.Writer, columns []reconcile.Column, guardFormulas bool) (reconcile.RowWriter, error) {
		return files.NewEncoder(w, files.CSV, columns, files.EncoderOptions{GuardFormulas: guardFormulas})
	},
	CreateFile: func(path string) (report.File, error) { return files.CreateAtomic(path) },
}

func (a *app) newRunner(cfg *config.Config) *job.Runner {
	runner := &job.Runner{
		Config:       cfg,
		OpenDatabase: dialects.OpenDatabase,
		OpenFile:     dialects.OpenFile,
		CreateFile:   dialects.CreateFile,
		Encoders:     encoders,
		Version:      buildVersion(),
	}
	if a.verbose {
		runner.Trace = statementLogger(a.logger(zap.DebugLevel))
	}
	return runner
}

// logger returns a logger to standard error. With --verbose it logs every level.
func (a *app) logger(level zapcore.Level) *zap.Logger {
	if a.verbose {
		level = zap.DebugLevel
	}
	return newLogger(a.stderr, level)
}

// loadConfig returns a runner for the configuration, which it has validated in full.
func (a *app) loadConfig() (*job.Runner, error) {
	cfg, err := config.Load(a.configPath)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no %s: write one, as \"reconcile init\" does, or give its path with --config",
			a.configPath)
	}
	if err != nil {
		return nil, err
	}
	runner := a.newRunner(cfg)
	return runner, runner.Validate()
}

// adHocRunner returns a runner for addresses from the command line. It reads
// the default configuration only if an address is a name, so that an unrelated
// file in the working directory cannot get in the way.
func (a *app) adHocRunner(datasets ...config.Dataset) (*job.Runner, error) {
	_, err := os.Stat(defaultConfig)
	if a.configGiven || err == nil && slices.ContainsFunc(datasets, job.NeedsConfig) {
		return a.loadConfig()
	}
	return a.newRunner(&config.Config{State: config.UserState()}), nil
}

var urlPassword = regexp.MustCompile(`(://[^\s:/@]*):\S+@`)

// printError prints a message to standard error. It removes the password from any URL in it, because the flag
// parser's errors quote the arguments.
func (a *app) printError(message string) {
	fmt.Fprintln(a.stderr, "reconcile:", report.Harmless(urlPassword.ReplaceAllString(message, "$1@")))
}
