// Package progress has the [Meter] that a run updates as it goes, and that a progress bar or a dashboard reads.
//
// It imports nothing of the project.
package progress
