//go:build unix

package sqlite

import (
	"fmt"
	"path/filepath"
	"syscall"
)

// fileIdentity returns text that is the same for all the links to one file, symbolic or hard.
func fileIdentity(path string) (string, error) {
	var stat syscall.Stat_t
	if syscall.Stat(path, &stat) == nil && stat.Nlink > 1 {
		return fmt.Sprintf("inode %d %d", stat.Dev, stat.Ino), nil
	}
	return filepath.EvalSymlinks(path)
}
