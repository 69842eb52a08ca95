// Package address resolves the addresses of a job's datasets, with the names of the configuration in them, to a
// [Location] each, and checks that a job's source and target suit each other.
//
// It connects to nothing and reads no file: it only looks whether paths exist. Its errors quote no address, since one
// may hold a password.
package address
