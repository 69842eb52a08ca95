package reconcile

import (
	"errors"
	"strings"
)

// QuotingError is an error whose text may quote a row's value, as a server's message can.
type QuotingError struct {
	Err error
	// Plain says as much as can be said without the value.
	Plain string
}

func (e *QuotingError) Error() string { return e.Err.Error() }
func (e *QuotingError) Unwrap() error { return e.Err }

// Shareable returns the summary with any [QuotingError] in its plain form, for alerts and logs.
func (r *PairResult) Shareable() Summary {
	summary := r.Summary
	if quoting, ok := errors.AsType[*QuotingError](r.Err); ok {
		summary.Error = strings.ReplaceAll(summary.Error, quoting.Error(), quoting.Plain)
	}
	return summary
}
