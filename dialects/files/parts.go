package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/dialects/files/internal/store"
	"github.com/reconcile/reconcile/reconcile/dataset"
)

var (
	errPartsChanged = errors.New("its files changed while they were being read")
	errMixedParts   = errors.New("the parts cannot mix Parquet with other formats: use a glob such as *.parquet")
)

// parts is the files of a folder, a glob or an S3 address as one dataset, whose columns are matched by name.
type parts struct {
	file  dataset.File
	store store.Store

	// mu guards the first listing and the first Describe, which set the fields below it.
	mu     sync.Mutex
	listed []store.File
	parts  []part
	schema *dataset.Schema
}

var _ interface {
	dataset.Parted
	dataset.RawScanner
} = (*parts)(nil)

// openParts returns nil for the path of one local file.
func openParts(file dataset.File) (dataset.Dataset, error) {
	found, err := store.Open(file.Path)
	if found == nil || err != nil {
		return nil, err
	}
	return &parts{file: file, store: found}, nil
}

func (p *parts) String() string { return address(p.file) }

// Parts implements [dataset.Parted].
func (p *parts) Parts(ctx context.Context) (paths []string, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	err = p.list(ctx)
	for _, file := range p.listed {
		if !file.Named {
			paths = append(paths, file.Path)
		}
	}
	return paths, inFile(p.String(), err)
}

func (p *parts) list(ctx context.Context) (err error) {
	if p.listed == nil {
		p.listed, err = p.store.List(ctx)
		err = p.hideError(err)
	}
	if err == nil && len(p.listed) == 0 {
		return errors.New("no file is there")
	}
	return err
}

func (p *parts) Describe(ctx context.Context) (dataset.Schema, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.schema == nil {
		if err := p.list(ctx); err != nil {
			return dataset.Schema{}, inFile(p.String(), err)
		}
		schema, err := p.describe(ctx)
		if err != nil {
			return schema, p.hideError(err)
		}
		for i, warning := range schema.Warnings {
			schema.Warnings[i] = p.hide(warning)
		}
		p.schema = &schema
	}
	schema := *p.schema
	schema.Columns, schema.Warnings = slices.Clone(schema.Columns), slices.Clone(schema.Warnings)
	return schema, nil
}

func (p *parts) describe(ctx context.Context) (all dataset.Schema, err error) {
	all = dataset.Schema{Identity: "parts:" + p.String(), Static: true, Repeats: map[string]string{}}
	all.Name, _, _ = p.file.SplitName()
	p.parts = nil
	spool := &codec.Spool{Dir: p.file.TempDir}
	for _, listed := range p.listed {
		file := p.file
		file.Path = listed.Path
		one := part{dataFile: newDataFile(file, spool), own: map[string]string{}}
		one.load = func(ctx context.Context) (codec.Content, string, error) {
			content, err := p.store.Load(ctx, listed, spool)
			return content, listed.Path, err
		}
		schema, err := one.Describe(ctx)
		switch {
		case listed.Named:
		case errors.Is(err, errFormat):
			err = fmt.Errorf("%w; a glob such as *.csv leaves such a file out", err)
		case errors.Is(err, codec.ErrEncoding):
			err = fmt.Errorf("%w; that applies to every part, so convert this one if others are UTF-8", err)
		case err == nil && len(p.parts) > 0 && (one.format == Parquet) != (p.parts[0].format == Parquet):
			err = one.withPath(errMixedParts)
		}
		if err == nil {
			err = one.withPath(one.addTo(&all, schema))
		}
		if err != nil {
			return all, err
		}
		p.parts = append(p.parts, one)
	}
	for i, listed := range p.listed {
		if !listed.Named {
			p.parts[i].addFolders(&all)
		}
	}
	all.AssumedHeader = p.assumedHeader(all.Columns)
	p.noteEmptyParts(&all)
	p.noteGaps(&all)
	return all, nil
}

// assumedHeader returns [dataset.Schema.AssumedHeader], with a line for each way in which the parts spell a heading.
func (p *parts) assumedHeader(columns []dataset.Column) []string {
	spellings := make([][]string, len(columns))
	for _, f := range p.parts {
		own := dataset.ColumnNames(f.schema.Columns)
		if len(f.schema.AssumedHeader) < len(own) {
			return nil
		}
		for i, c := range columns {
			if at := slices.Index(own, f.own[c.Name]); at >= 0 {
				spellings[i] = append(spellings[i], f.schema.AssumedHeader[at])
			}
		}
	}
	header := make([]string, len(columns))
	for i := range header {
		header[i] = strings.Join(slices.Compact(spellings[i]), "\n")
	}
	return header
}

// noteEmptyParts warns of the parts of 0 bytes, which is what a failed export leaves.
func (p *parts) noteEmptyParts(all *dataset.Schema) {
	var empty []string
	for i, f := range p.parts {
		compressesNothing := f.source.Compression != "" && len(f.schema.Columns) == 0
		if (f.source.Content.Size() == 0 || compressesNothing) && !p.listed[i].Named {
			empty = append(empty, p.file.ShownPath(f.String()))
		}
	}
	for _, name := range empty[:min(len(empty), maxWarnings)] {
		all.EmptyPart, all.Warnings = empty[0], append(all.Warnings, name+" is empty: it has 0 bytes")
	}
	if more := len(empty) - maxWarnings; more > 0 {
		all.Warnings = append(all.Warnings, fmt.Sprintf("%s has %d more of 0 bytes", p, more))
	}
}

// noteGaps marks the columns that a part with rows lacks, and warns of the first.
func (p *parts) noteGaps(all *dataset.Schema) {
	var warning string
	if all.Rows == 0 {
		warning = p.String() + " is empty: it has no rows"
	}
	for _, f := range p.parts {
		for i, c := range all.Columns {
			if _, fixed := f.fixed[c.Name]; f.schema.Rows > 0 && f.own[c.Name] == "" && !fixed && c.LackedBy == "" {
				all.Columns[i].LackedBy = p.file.ShownPath(f.String())
				warning = cmp.Or(warning, fmt.Sprintf("%s lacks the column %q, which is NULL in such parts", f, c.Name))
			}
		}
	}
	if warning != "" {
		all.Warnings = append(all.Warnings, warning)
	}
}

func (p *parts) Scan(ctx context.Context, sel dataset.Selection, sink dataset.Sink) error {
	schema, err := p.Describe(ctx)
	for _, name := range sel.Columns {
		if err == nil && schema.Rows > 0 && !slices.Contains(dataset.ColumnNames(schema.Columns), name) {
			err = fmt.Errorf("%s: no column %q", p, name)
		}
	}
	for i := 0; i < len(p.parts) && err == nil; i++ {
		err = p.parts[i].scan(ctx, sel, sink)
	}
	if err != nil {
		return p.hideError(err)
	}
	return p.checkUnchanged(ctx)
}

func (p *parts) checkUnchanged(ctx context.Context) error {
	now, err := p.store.List(ctx)
	if err == nil && !slices.Equal(now, p.listed) {
		err = errPartsChanged
	}
	return inFile(p.String(), p.hideError(err))
}

// RawScan implements [dataset.RawScanner] where every part holds all the columns, and stores them alike.
func (p *parts) RawScan(ctx context.Context, sel dataset.Selection) *dataset.RawScan {
	if _, err := p.Describe(ctx); err != nil {
		return nil
	}
	var scans []*dataset.RawScan
	for _, f := range p.parts {
		if f.schema.Rows == 0 {
			continue
		}
		own := f.selection(sel)
		if len(own.Columns) != len(sel.Columns) {
			return nil
		}
		scan := f.RawScan(ctx, own)
		scans = append(scans, scan)
		if scan == nil || scan.Format != scans[0].Format {
			return nil
		}
	}
	if scans == nil {
		return nil
	}
	joint := *scans[0]
	joint.Scan = func(ctx context.Context, sink dataset.RawSink) (err error) {
		for i := 0; i < len(scans) && err == nil; i++ {
			err = scans[i].Scan(ctx, sink)
		}
		if err != nil {
			return p.hideError(err)
		}
		return p.checkUnchanged(ctx)
	}
	return &joint
}
