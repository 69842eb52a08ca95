package extsort

import "sync/atomic"

// Memory is the budget that all the sorters of a run share, and the folder they spill to.
type Memory struct {
	limit   int64
	used    atomic.Int64
	tempDir string
	// tempDirOption names, for error messages, the option that chooses the folder.
	tempDirOption string
}

// NewMemory returns a budget of limit bytes. An empty tempDir is the system's folder for temporary files.
// tempDirOption is the name of the option that sets the folder, for error messages.
func NewMemory(limit int64, tempDir, tempDirOption string) *Memory {
	return &Memory{limit: limit, tempDir: tempDir, tempDirOption: tempDirOption}
}

// Limit is the budget's size in bytes.
func (m *Memory) Limit() int64 { return m.limit }

// Used is the number of bytes that are charged to the budget. It can pass the limit.
func (m *Memory) Used() int64 { return m.used.Load() }

// Charge adds bytes to those in use, or for a negative number gives them back.
func (m *Memory) Charge(size int64) { m.used.Add(size) }

func (m *Memory) exhausted() bool { return m.used.Load() >= m.limit }

// minShare is what a sorter may hold however full the budget is. Without it, one
// that starts late would spill a row at a time.
func (m *Memory) minShare() int64 { return max(m.limit/32, MinBlock) }
