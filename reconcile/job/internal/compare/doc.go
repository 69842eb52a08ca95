// Package compare runs a job that has "compare": a set operation, a field analysis or a merge. It checks the job, has
// package reconcile combine the datasets, and sends the result to a file, a table or the caller.
//
// It writes the job's out and conflicts, and nothing else.
package compare
