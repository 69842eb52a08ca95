// Package resources holds what all the pairs of one run share: the memory budget, the workers, the rate limits and
// the progress meter. It makes them from the caller's tuning, and reads no data.
package resources
