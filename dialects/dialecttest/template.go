package dialecttest

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// template returns a new data folder to copy. Making one takes an engine
// seconds, so it is done once for each build and kept in the cache.
func (e Engine) template() (string, error) {
	r := recipes[e]
	server, err := e.Program(r.serve("", 0)[0])
	if err != nil {
		return "", err
	}
	build, err := os.Stat(server)
	if err != nil {
		return "", err
	}
	version := sha256.Sum256(fmt.Append(nil, server, build.Size(), build.ModTime().Unix(), r.setup("")))
	path := CacheDir(fmt.Sprintf("templates/%s-%x", e, version[:6]))
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return "", err
	}
	lock := flock.New(path + ".lock")
	if err := lock.Lock(); err != nil {
		return "", err
	}
	defer lock.Close()
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	if err := e.initialize(path + ".new"); err != nil {
		return "", err
	}
	return path, os.Rename(path+".new", path)
}

func (e Engine) initialize(path string) error {
	r := recipes[e]
	box, err := newSandbox(r.refusesRoot, r.crash)
	if err != nil {
		return err
	}
	defer func() { _ = box.close() }()
	data := filepath.Join(box.dir, "data")
	line := r.setup(data)
	line[0], err = e.Program(line[0])
	if err != nil {
		return err
	}
	cmd, err := box.command(line)
	if err != nil {
		return err
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w\n%s", line[0], err, out)
	}
	for _, name := range r.unique {
		if err := os.Remove(filepath.Join(data, name)); err != nil {
			return err
		}
	}
	if err := os.RemoveAll(path); err != nil {
		return err
	}
	return os.CopyFS(path, os.DirFS(data))
}
