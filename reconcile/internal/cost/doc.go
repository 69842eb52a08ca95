// Package cost estimates how long each strategy would take to read a pair, and puts the reason for a choice into words.
//
// It is arithmetic only: package diff asks the servers for the estimates, and measures the links.
package cost
