package dataset

// SensitiveError is an error whose text may quote a row's value, as a server's message can.
type SensitiveError struct {
	Err error
	// Plain says as much as can be said without the value.
	Plain string
}

// Error returns the full text, which may quote the value.
func (e *SensitiveError) Error() string { return e.Err.Error() }

// Unwrap returns Err.
func (e *SensitiveError) Unwrap() error { return e.Err }
