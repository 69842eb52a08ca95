// Package statedir keeps one job's files in the state folder: its marks and checkpoints, what its globs matched, and
// the members that it had. Package state has their contents.
//
// It touches those files only.
package statedir
