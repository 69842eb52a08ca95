package store

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
)

// Store is the files at one address.
type Store interface {
	// List returns them in the order of their paths.
	List(ctx context.Context) ([]File, error)
	// Load returns the content of a file as it was listed.
	Load(ctx context.Context, file File, spool *codec.Spool) (codec.Content, error)
}

// File is one file of a [Store].
type File struct {
	Path string
	// Version changes when the content does.
	Version string
	Size    int64
	// Named is set if the address is that of this one file.
	Named bool
}

// Open returns the store at an address, without reading it. It returns nil for the path of one local file.
func Open(address string) (Store, error) {
	if strings.HasPrefix(address, s3Scheme) {
		return openS3(address)
	}
	info, err := os.Stat(address)
	if err == nil && !info.IsDir() || err != nil && !strings.ContainsAny(address, wildcards) {
		return nil, nil
	}
	if err == nil {
		return folder{root: address}, nil
	}
	root, glob, err := splitGlob(filepath.ToSlash(address))
	return folder{filepath.FromSlash(root), glob}, err
}
