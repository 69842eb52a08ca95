package config

import (
	"os"
	"path/filepath"
	"runtime"
)

// UserState is the state folder of a command that has no configuration. It is
// empty for a user who has no home.
func UserState() Path {
	base := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(base) {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		base = filepath.Join(home, ".local", "state")
		if runtime.GOOS == "windows" {
			base = filepath.Join(home, "AppData", "Local")
		}
	}
	return Path(filepath.Join(base, "reconcile"))
}
