package files

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/klauspost/compress/zip"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

// Readers go over a file several times, and some jump about in it. So what comes through a pipe, or out of an archive,
// is copied to a temporary file first.

const zipped = ".zip"

// stdinTaken is set once a dataset has read standard input, which would then seem empty to another.
var stdinTaken atomic.Bool

func (d *dataFile) loadLocal(ctx context.Context) (content codec.Content, identity string, err error) {
	name := d.source.Path
	if name == dataset.Stdin {
		if stdinTaken.Swap(true) {
			return nil, "", errors.New("standard input can be read only once")
		}
		content, err = copyPipe(ctx, d.spool, func() (*os.File, error) { return os.Stdin, nil })
		return content, "stdin", err
	}
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return nil, "", errors.Unwrap(err) // The caller names the path.
	case info.Mode()&fs.ModeNamedPipe != 0 && d.source.Format != "":
		content, err = copyPipe(ctx, d.spool, func() (*os.File, error) { return os.Open(name) })
		return content, "pipe:" + name, err
	case !info.Mode().IsRegular():
		return nil, "", errors.New("not a regular file")
	}
	identity, err = filepath.Abs(name)
	if err == nil {
		identity, err = filepath.EvalSymlinks(identity)
	}
	return codec.DiskFile{Path: name, FileInfo: info}, "file:" + identity, err
}

// copyPipe returns when the context ends, although neither opening a pipe nor reading it can be interrupted.
func copyPipe(ctx context.Context, spool *codec.Spool, open func() (*os.File, error)) (codec.Content, error) {
	var content codec.Content
	done := make(chan error, 1)
	go func() {
		pipe, err := open()
		if err == nil {
			content, err = spool.Copy(codec.WithContext(ctx, pipe))
			err = errors.Join(err, pipe.Close())
		}
		done <- err
	}()
	select {
	case err := <-done:
		return content, err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// unzip replaces the content of an archive by that of the one file in it, and returns that file's name.
func unzip(ctx context.Context, source *codec.Source, spool *codec.Spool) (name string, err error) {
	file, err := source.Content.Open()
	if err != nil {
		return "", err
	}
	defer file.Close()
	archive, err := zip.NewReader(file, source.Content.Size())
	if err != nil {
		return "", err
	}
	// macOS adds a hidden file for the attributes of each.
	members := slices.DeleteFunc(archive.File, func(f *zip.File) bool {
		return strings.HasSuffix(f.Name, "/") || strings.HasPrefix(path.Base(f.Name), ".")
	})
	if len(members) != 1 {
		return "", fmt.Errorf("the archive has %d files, and not one: unpack it, and name a file or the folder",
			len(members))
	}
	member, err := members[0].Open()
	if err != nil {
		return "", err
	}
	defer member.Close()
	source.Compression = dataset.File{Path: members[0].Name}.Compression()
	if source.Compression == zipped {
		return "", errors.New("the archive holds another: unpack it")
	}
	source.Content, err = spool.Copy(codec.WithContext(ctx, member))
	return members[0].Name, err
}
