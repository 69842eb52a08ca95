package sqltable

import (
	"fmt"
	"slices"
)

// Older reports whether a server's version, such as "5.7.24-log", comes before a release, such as "8.0" or "13". A
// version that does not start with a number is taken to be current.
func Older(version, release string) bool {
	numbers := func(text string) []int {
		var major, minor int
		_, _ = fmt.Sscanf(text, "%d.%d", &major, &minor) // What is absent stays 0.
		return []int{major, minor}
	}
	own := numbers(version)
	return own[0] > 0 && slices.Compare(own, numbers(release)) < 0
}

// CheckVersion refuses a server that is older than the oldest release on which its dialect's SQL runs.
func CheckVersion(product, version, oldest string) error {
	if Older(version, oldest) {
		return fmt.Errorf("the server is %[1]s %[2]s, and the oldest supported version is %[1]s %[3]s",
			product, version, oldest)
	}
	return nil
}
