// Package naming matches the names of columns and tables against what a user wrote: exactly, in any letter case, or
// as a glob. It pairs the names of two sides, also where they follow different conventions. For a name that matches
// nothing, it suggests the nearest.
//
// It imports nothing of the project.
package naming
