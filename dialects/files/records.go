package files

import (
	"fmt"
	"strings"
)

// fieldNames numbers the names that a file's records use, in order of first use.
type fieldNames struct {
	names     []string
	positions map[string]int
	size      int
}

// find returns a name's position. Records mostly keep one order, so likely is tried first.
func (f *fieldNames) find(name []byte, likely int) (int, bool) {
	if likely < len(f.names) && f.names[likely] == string(name) {
		return likely, true
	}
	position, found := f.positions[string(name)]
	return position, found
}

// add is find that takes in a new name.
func (f *fieldNames) add(name []byte, likely int) (int, error) {
	if position, found := f.find(name, likely); found {
		return position, nil
	}
	if len(f.names) == maxColumns {
		return 0, errColumns
	}
	if f.size += len(name); f.size > maxRecord {
		return 0, errRecordSize
	}
	if f.positions == nil {
		f.positions = map[string]int{}
	}
	added := string(name)
	f.positions[added] = len(f.names)
	f.names = append(f.names, added)
	return len(f.names) - 1, nil
}

// recordPath spells a path with dots, however the user wrote it.
func recordPath(path string) string {
	return strings.Trim(strings.ReplaceAll(strings.TrimPrefix(path, "$."), "/", "."), ".")
}

func errManyPaths(file string, paths []string) error {
	return fmt.Errorf("the records could be in %s: choose one, as in %s#%s", strings.Join(paths[:min(len(paths), 10)], " or "), file, paths[0])
}
