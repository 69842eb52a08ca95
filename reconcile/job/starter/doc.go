// Package starter makes the text of a first configuration from two addresses, with a variable in the place of each
// secret. It touches no file or database.
package starter
