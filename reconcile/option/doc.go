// Package option declares the options that more than one package of the core reads: an [Input], the [Rule] for a
// column, [WriteOptions] and [Tuning]. [Spelling] names an option in a message as the caller knows it.
//
// It holds data only. Package reconcile gives callers the same types under its own name.
package option
