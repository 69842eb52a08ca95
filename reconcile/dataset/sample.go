package dataset

import "errors"

// Sampler is a file whose columns are the fields of all its records, so that describing it takes a pass of its own.
type Sampler interface {
	// Sampled returns the file with only the columns that its first records have, or nil if that saves nothing.
	// A scan of it fails with [ErrBeyondSample] at any other field. So one that reaches the end shows that the file
	// has no other column.
	Sampled() Dataset
}

// ErrBeyondSample says that the work must be done again, on the dataset that [Sampler.Sampled] was called on.
var ErrBeyondSample = errors.New("a record has a field that the first records lack")
