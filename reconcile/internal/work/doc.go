// Package work runs the core's goroutines: [Parallel] for work that fails together, [ForEach] and [Task] for work
// that fails item by item, and [Retry] for calls that may pass on another try.
//
// It knows nothing of rows, and of datasets only the error that marks a temporary failure.
package work
