// Package pattern finds what a pair's differing rows have in common, and words it.
//
// [Values] takes the changed cells, and finds such things as a constant time offset. [Order] takes the keys, through a
// [Walk] for each goroutine, and finds missing or extra rows that follow each other. Both see each row once, and their
// memory does not grow with the number of rows. A count may fall a little short, but every row in it was tested.
//
// The package reads no dataset, and has no say in what is equal.
package pattern
