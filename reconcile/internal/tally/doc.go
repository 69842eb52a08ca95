// Package tally works out what drift a pair has left after a run's writes, from its comparison, the outcome of its
// repair and any second comparison. It also tells when those may not account for everything.
//
// It only counts rows.
package tally
