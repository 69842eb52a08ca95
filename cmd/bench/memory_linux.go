package main

import (
	"os"
	"syscall"
)

// peakMemory is the most that the process, or any one of its children, held.
// It is never below this program's own, about 20 MB, which a child starts from.
func peakMemory(state *os.ProcessState) int64 {
	return int64(state.SysUsage().(*syscall.Rusage).Maxrss) << 10 //nolint:unconvert // It is an int32 on 32-bit systems.
}
