package sqltable

import (
	"context"
	"errors"
	"fmt"

	"github.com/reconcile/reconcile/dialects/watchdog"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// transient is an error that wraps [dataset.ErrTransient] without saying so.
type transient struct{ error }

func (t transient) Unwrap() []error { return []error{t.error, dataset.ErrTransient} }

// explain adds advice to a server's error, and marks those that may pass.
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
	case answered && secret && !fault.Harmless:
		err = fmt.Errorf(
			"the server reported error %s; its message is withheld, as it may quote a masked value",
			fault.Code,
		)
	case answered && !fault.Harmless:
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

// explainConnect fails at once for a server that has never answered, since its address is then the likely fault.
func (d *Database) explainConnect(ctx context.Context, err error) error {
	if errors.Is(err, dataset.ErrAbsent) {
		return err
	}
	if _, answered := d.dialect.Diagnose(err); answered || ctx.Err() != nil || !watchdog.ConnectionLost(err) {
		return d.explain(ctx, fmt.Errorf("cannot connect: %w", err), false)
	}
	if d.reached.Load() {
		return transient{fmt.Errorf("cannot connect again: %w", err)}
	}
	return fmt.Errorf("cannot connect: %w; check the host and port, and that the server is running", err)
}

// sinkError is the caller's own error, which is never taken for the server's.
type sinkError struct{ error }

func (e sinkError) Unwrap() error { return e.error }
