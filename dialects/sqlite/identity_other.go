//go:build !unix

package sqlite

import "path/filepath"

// fileIdentity returns text that is the same for all the symbolic links to one file.
func fileIdentity(path string) (string, error) { return filepath.EvalSymlinks(path) }
