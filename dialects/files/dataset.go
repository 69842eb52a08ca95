package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

var errWhere = errors.New("a file cannot be filtered by SQL: use --source-where or --target-where for the table alone")

// dataFile is a file of any format. It describes the file once, and puts the path into every error.
type dataFile struct {
	source *codec.Source
	// spool takes a copy of content that cannot be read in place.
	spool *codec.Spool
	// load returns the file's content, and a name that is the same for every path to it.
	load func(context.Context) (content codec.Content, identity string, err error)

	// mu guards the first Describe, which sets the fields below it.
	mu     sync.Mutex
	loaded codec.Content
	format Format
	reader codec.Reader
	schema *dataset.Schema
}

// Open returns a file, a folder or a glob as a dataset. It reads nothing until the dataset is used.
func Open(file dataset.File) (dataset.Dataset, error) {
	if parts, err := openParts(file); parts != nil || err != nil {
		return parts, inFile(file.Path, err)
	}
	if _, err := formatOf(file); err != nil && file.Compression() != zipped {
		return nil, inFile(file.Path, err)
	}
	return newLocalFile(file), nil
}

func newLocalFile(file dataset.File) *dataFile {
	d := newDataFile(file, &codec.Spool{Dir: file.TempDir})
	d.load = d.loadLocal
	return d
}

func newDataFile(file dataset.File, spool *codec.Spool) *dataFile {
	return &dataFile{source: &codec.Source{File: file, Compression: file.Compression()}, spool: spool}
}

func (d *dataFile) String() string { return address(d.source.File) }

func address(file dataset.File) string {
	if file.Path == dataset.Stdin {
		file.Path = file.Format + ":" + file.Path
	}
	return strings.TrimSuffix(file.Path+"#"+file.Part, "#")
}

func (d *dataFile) Describe(ctx context.Context) (dataset.Schema, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.schema == nil {
		schema, err := d.describe(ctx)
		if err != nil {
			return dataset.Schema{}, d.withPath(err)
		}
		d.schema = &schema
	}
	schema := *d.schema
	schema.Columns, schema.Warnings = slices.Clone(schema.Columns), slices.Clone(schema.Warnings)
	return schema, nil
}

func (d *dataFile) describe(ctx context.Context) (dataset.Schema, error) {
	content, identity, err := d.load(ctx)
	if err != nil {
		return dataset.Schema{}, err
	}
	d.loaded, d.source.Content = content, content
	named := d.source.File
	if named.Compression() == zipped {
		if named.Path, err = unzip(ctx, d.source, d.spool); err != nil {
			return dataset.Schema{}, err
		}
	}
	if d.format, err = formatOf(named); err != nil {
		return dataset.Schema{}, err
	}
	var schema dataset.Schema
	if d.source.Content.Size() > 0 {
		d.reader = formats[d.format].newReader(d.source)
		schema, err = d.reader.Describe(ctx)
		if err != nil {
			return schema, err
		}
	}
	if len(schema.Columns) > codec.MaxColumns {
		return schema, codec.ErrColumns
	}
	schema.Name, _, _ = d.source.SplitName()
	schema.Identity, schema.Static = identity+"#"+schema.Identity, true
	if schema.Rows == 0 {
		schema.Warnings = append(schema.Warnings, d.String()+" is empty: it has no rows")
	}
	return schema, nil
}

func (d *dataFile) Scan(ctx context.Context, sel dataset.Selection, sink dataset.Sink) error {
	wanted, empty, err := d.columnPositions(ctx, sel)
	if err != nil || empty {
		return cmp.Or(err, ctx.Err())
	}
	return d.finishScan(d.reader.Scan(ctx, wanted, sink))
}

// RawScan implements [dataset.RawScanner].
func (d *dataFile) RawScan(ctx context.Context, sel dataset.Selection) (raw *dataset.RawScan) {
	wanted, empty, err := d.columnPositions(ctx, sel)
	format, hasRaw := d.reader.(codec.RawReader)
	if hasRaw && err == nil && !empty {
		raw = format.RawScan(wanted, sel.Key)
	}
	if raw == nil {
		return nil
	}
	scan := raw.Scan
	raw.Scan = func(ctx context.Context, sink dataset.RawSink) error { return d.finishScan(scan(ctx, sink)) }
	return raw
}

// Sampled implements [dataset.Sampler]. It leaves out what is read from a copy, which would be made twice.
func (d *dataFile) Sampled() dataset.Dataset {
	file := d.source.File
	format, _ := formatOf(file)
	info, err := os.Stat(file.Path)
	if !formats[format].samples || file.Path == dataset.Stdin || file.Compression() == zipped ||
		err != nil || !info.Mode().IsRegular() {
		return nil
	}
	sampled := newLocalFile(file)
	sampled.source.Sampled = true
	return sampled
}

// columnPositions returns the positions of a selection's columns, or reports that the file has no rows.
func (d *dataFile) columnPositions(ctx context.Context, sel dataset.Selection) (wanted []int, empty bool, err error) {
	schema, err := d.Describe(ctx)
	switch {
	case err != nil:
		return nil, false, err
	case sel.Where != "":
		return nil, false, d.withPath(errWhere)
	case schema.Rows == 0:
		return nil, true, nil
	}
	for _, name := range sel.Columns {
		position := slices.IndexFunc(schema.Columns, func(c dataset.Column) bool { return c.Name == name })
		wanted = append(wanted, position)
		if position < 0 {
			return nil, false, d.withPath(fmt.Errorf("no column %q", name))
		}
	}
	return wanted, false, nil
}

// finishScan returns the error of a scan that ended with err. A scan that succeeded still fails if the file has
// changed.
func (d *dataFile) finishScan(err error) error {
	if err == nil {
		err = d.loaded.CheckUnchanged()
	}
	return d.withPath(err)
}

func (d *dataFile) withPath(err error) error { return inFile(d.String(), d.source.Advise(err)) }

// inFile puts a file's name before an error, if there is one.
func inFile(name string, err error) error {
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}

var _ interface {
	dataset.RawScanner
	dataset.Sampler
} = (*dataFile)(nil)
