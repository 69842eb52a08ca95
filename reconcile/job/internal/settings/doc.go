// Package settings checks the words of a job's settings, and turns them into the options of package reconcile.
//
// It holds no state, and touches no file or database.
package settings
