// Package recorder runs a job with all that surrounds a run: the job's lock, its accepted differences, its retries, the
// history and the alerts. The daemon and the commands both use it, and may do so at once on one state folder.
package recorder
