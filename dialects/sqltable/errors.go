package sqltable

import (
	"context"
	"errors"
	"fmt"

	"github.com/reconcile/reconcile/dialects/watchdog"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// transient marks an error as [dataset.ErrTransient] without changing its message.
type transient struct{ error }

func (t transient) Unwrap() []error { return []error{t.error, dataset.ErrTransient} }

// explain adds the dialect's advice to a server's error, and marks the error as transient if a retry may succeed. With
// secret set, it withholds a message that may quote a row's value.
func (d *Database) explain(ctx context.Context, err error, secret bool) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	fault, answered := d.dialect.Diagnose(err)
	switch {
	case errors.As(err, new(sinkError)), errors.Is(err, dataset.ErrTransient):
		return err
	case !answered && watchdog.ConnectionLost(err):
		return transient{fmt.Errorf("the connection was lost: %w", err)}
	case answered && secret && !fault.QuotesNoValue:
		err = fmt.Errorf("the server reported error %s; its message is withheld, as it may quote a masked value",
			fault.Code)
	case answered && !fault.QuotesNoValue:
		err = &dataset.SensitiveError{
			Err:   err,
			Plain: "the server reported error " + fault.Code + ", whose message is in the history",
		}
	}
	if fault.Advice != "" {
		err = fmt.Errorf("%w; %s", err, fault.Advice)
	}
	if fault.Transient {
		return transient{err}
	}
	return err
}

// explainConnect is explain for a failure to connect. That is not transient if the server has never answered, since a
// wrong address is then the likely cause.
func (d *Database) explainConnect(ctx context.Context, err error) error {
	if errors.Is(err, dataset.ErrAbsent) {
		return err
	}
	_, answered := d.dialect.Diagnose(err)
	if answered || ctx.Err() != nil || !watchdog.ConnectionLost(err) {
		return d.explain(ctx, fmt.Errorf("cannot connect: %w", err), false)
	}
	if d.reached.Load() {
		return transient{fmt.Errorf("cannot connect again: %w", err)}
	}
	return fmt.Errorf("cannot connect: %w; check the host and port, and that the server is running", err)
}

// isMalformed reports whether a statement failed to parse because of its form: the server found a syntax error, or the
// driver itself refused the text, as it does two statements in one.
func (d *Database) isMalformed(ctx context.Context, err error) bool {
	if err == nil || ctx.Err() != nil {
		return false
	}
	fault, answered := d.dialect.Diagnose(err)
	if answered {
		return fault.Malformed
	}
	return !watchdog.ConnectionLost(err)
}

// sinkError wraps an error from the caller's sink, so that it is not mistaken for one from the server.
type sinkError struct{ error }

func (e sinkError) Unwrap() error { return e.error }
