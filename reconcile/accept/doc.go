// Package accept marks the differences that a run has found as known, so that they are not drift and are not written.
//
// It reads the rows again first, and never accepts one that is new or has changed since that run. Package history keeps
// the acceptances, and ends those that a later run finds outlived.
package accept
