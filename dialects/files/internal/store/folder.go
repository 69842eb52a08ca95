package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
)

// folder is the local files below root that match a glob.
type folder struct {
	root string
	glob pattern
}

func (f folder) List(ctx context.Context) ([]File, error) { return f.below(ctx, nil) }

// below follows symbolic links. The system ends a loop of them with an error.
func (f folder) below(ctx context.Context, parents []string) (files []File, err error) {
	dir := filepath.Join(cmp.Or(f.root, "."), filepath.Join(parents...))
	entries, err := os.ReadDir(dir)
	for i := 0; i < len(entries) && cmp.Or(err, ctx.Err()) == nil; i++ {
		name := entries[i].Name()
		names := append(parents, name) //nolint:gocritic // Each entry is done with before the next.
		matches, couldMatch := f.glob.match(names)
		if f.glob.reachesDeltaLog(names) {
			return nil, errDelta
		}
		if !couldMatch || f.glob.hides(name) {
			continue
		}
		var info fs.FileInfo
		var found []File
		switch info, err = os.Stat(filepath.Join(dir, name)); {
		case err != nil:
		case info.IsDir():
			found, err = f.below(ctx, names)
		case matches:
			found = []File{{Path: filepath.Join(dir, name), Version: version(info), Size: info.Size()}}
		}
		files = append(files, found...)
	}
	return files, cmp.Or(err, ctx.Err())
}

func version(info fs.FileInfo) string { return fmt.Sprint(info.ModTime().UnixNano()) }

func (folder) Load(_ context.Context, file File, _ *codec.Spool) (codec.Content, error) {
	info, err := os.Stat(file.Path)
	if err == nil && !info.Mode().IsRegular() {
		err = errors.New("not a regular file")
	}
	return codec.DiskFile{Path: file.Path, FileInfo: info}, err
}
