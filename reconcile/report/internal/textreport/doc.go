// Package textreport lays out reports, plans, lists and the records of a compare job for a terminal.
package textreport
