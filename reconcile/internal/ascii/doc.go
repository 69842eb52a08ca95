// Package ascii scans and prints decimal digits in byte slices, without allocating. It holds the
// inner loops that the number and date parsers of packages value and infer share.
//
// It has no state, and imports only the standard library.
package ascii
