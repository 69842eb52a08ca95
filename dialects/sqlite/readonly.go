package sqlite

import (
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/ncruces/go-sqlite3"
	"github.com/ncruces/go-sqlite3/vfs"
)

// A VFS can only return SQLite's codes.
const (
	errNoIndex       = sqlite3.READONLY_DIRECTORY
	errWriterArrived = sqlite3.LOCKED
)

func init() {
	for _, mode := range []accessMode{readShared, readAlone} {
		vfs.Register(string(mode), readOnlyVFS{vfs.Find("os").(vfs.VFSFilename), mode})
	}
}

// hasIndex reports whether a database has a WAL and its index, or may have. A writer creates both before it writes,
// and can remove them only under an exclusive lock, which any open connection in WAL mode prevents.
func hasIndex(database string) bool { return mayExist(database+"-shm") && mayExist(database+"-wal") }

func mayExist(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// readOnlyVFS creates, changes and removes nothing beside the database. The driver's own VFS opens a WAL only for
// writing, and SQLite's option immutable would ignore both the WAL and a writer.
type readOnlyVFS struct {
	vfs.VFSFilename
	mode accessMode
}

func (readOnlyVFS) Delete(string, bool) error { return sqlite3.READONLY }

func (v readOnlyVFS) OpenFilename(name *vfs.Filename, flags vfs.OpenFlag) (vfs.File, vfs.OpenFlag, error) {
	if flags&(vfs.OPEN_MAIN_DB|vfs.OPEN_MAIN_JOURNAL|vfs.OPEN_WAL) == 0 { // A temporary file.
		return v.VFSFilename.OpenFilename(name, flags)
	}
	flags = flags&^(vfs.OPEN_READWRITE|vfs.OPEN_CREATE) | vfs.OPEN_READONLY
	switch wal := flags&vfs.OPEN_WAL != 0; {
	case wal && v.mode == readShared && !hasIndex(name.Database()):
		return nil, flags, errNoIndex
	case wal && !mayExist(name.String()):
		return emptyFile{}, flags, nil
	}
	file, flags, err := v.VFSFilename.OpenFilename(name, flags)
	if err == nil && v.mode == readAlone {
		file = watchedFile{file, name.Database()}
	}
	return file, flags, err
}

// watchedFile is a database or its WAL, read without the shared index through which a writer would know of the reader.
type watchedFile struct {
	vfs.File
	database string
}

// ReadAt looks for a writer after reading, which proves that none had changed the bytes.
func (f watchedFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.File.ReadAt(p, offset)
	if hasIndex(f.database) {
		return 0, errWriterArrived
	}
	return n, err
}

// Lock takes a shared lock even where SQLite asks for more, as it does before it keeps an index in memory.
func (f watchedFile) Lock(vfs.LockLevel) error { return f.File.Lock(vfs.LOCK_SHARED) }

// emptyFile stands in for a WAL that does not exist.
type emptyFile struct{}

func (emptyFile) Close() error                                    { return nil }
func (emptyFile) ReadAt([]byte, int64) (int, error)               { return 0, io.EOF }
func (emptyFile) WriteAt([]byte, int64) (int, error)              { return 0, sqlite3.READONLY }
func (emptyFile) Truncate(int64) error                            { return sqlite3.READONLY }
func (emptyFile) Sync(vfs.SyncFlag) error                         { return nil }
func (emptyFile) Size() (int64, error)                            { return 0, nil }
func (emptyFile) Lock(vfs.LockLevel) error                        { return nil }
func (emptyFile) Unlock(vfs.LockLevel) error                      { return nil }
func (emptyFile) CheckReservedLock() (bool, error)                { return false, nil }
func (emptyFile) SectorSize() int                                 { return 0 }
func (emptyFile) DeviceCharacteristics() vfs.DeviceCharacteristic { return 0 }
