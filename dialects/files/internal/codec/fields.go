package codec

import (
	"fmt"
	"strings"
)

// FieldNames numbers the field names that a file's records use, in order of first use. The zero value is empty.
type FieldNames struct {
	Names     []string
	positions map[string]int
	size      int
}

// Find returns a name's position. Records mostly keep their fields in one order, so the position likely is tried
// first.
func (f *FieldNames) Find(name []byte, likely int) (int, bool) {
	if likely < len(f.Names) && f.Names[likely] == string(name) {
		return likely, true
	}
	position, found := f.positions[string(name)]
	return position, found
}

// Add is [FieldNames.Find], but gives the next free position to a name that is new.
func (f *FieldNames) Add(name []byte, likely int) (int, error) {
	position, found := f.Find(name, likely)
	if found {
		return position, nil
	}
	if len(f.Names) == MaxColumns {
		return 0, ErrColumns
	}
	f.size += len(name)
	if f.size > MaxRecord {
		return 0, ErrRecordSize
	}
	if f.positions == nil {
		f.positions = map[string]int{}
	}
	added := string(name)
	f.positions[added] = len(f.Names)
	f.Names = append(f.Names, added)
	return len(f.Names) - 1, nil
}

// RecordPath normalizes the path to the records in JSON or XML: a/b, /a/b and $.a.b all become a.b.
func RecordPath(path string) string {
	return strings.Trim(strings.ReplaceAll(strings.TrimPrefix(path, "$."), "/", "."), ".")
}

// ManyPathsError asks the user to choose among the paths at which a file's records could be.
func ManyPathsError(file string, paths []string) error {
	choices := strings.Join(paths[:min(len(paths), 10)], " or ")
	return fmt.Errorf("the records could be in %s: choose one, as in %s#%s", choices, file, paths[0])
}
