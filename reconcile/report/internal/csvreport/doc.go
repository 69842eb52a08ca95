// Package csvreport lists the rows of a report as one CSV table.
package csvreport
