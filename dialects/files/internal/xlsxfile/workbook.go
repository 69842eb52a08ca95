package xlsxfile

import (
	"bytes"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/klauspost/compress/zip"

	"github.com/reconcile/reconcile/dialects/files/internal/codec"
	"github.com/reconcile/reconcile/dialects/files/internal/xmltext"
)

const (
	// maxWorkbook limits a workbook's decompressed size, and maxSharedText that of its shared strings,
	// which are held in memory.
	maxWorkbook   = 2 << 30
	maxSharedText = 256 << 20
)

var (
	errWorkbookSize = fmt.Errorf("the workbook unpacks to more than the limit of %d GiB", maxWorkbook>>30)
	errSharedText   = fmt.Errorf("the workbook's shared strings unpack to more than the limit of %d MiB",
		maxSharedText>>20)
)

// workbook is what the sheets of an XLSX file share.
type workbook struct {
	sheets []sheet
	// from1904 is set where days count from 1904 rather than 1900.
	from1904 bool
	// styles holds each cell style's way of showing a number.
	styles []numberStyle
	// sharedText is all the shared strings, and sharedEnds where each ends.
	sharedText []byte
	sharedEnds []uint32
}

type sheet struct {
	name, part string
	hidden     bool
}

// archive is an open XLSX file: a zip of XML documents, which are called parts.
type archive struct {
	*zip.Reader
	io.Closer
}

func openArchive(content codec.Content) (archive, error) {
	file, err := content.Open()
	if err != nil {
		return archive{}, err
	}
	zipped, err := zip.NewReader(file, content.Size())
	if err != nil {
		return archive{}, errors.Join(fmt.Errorf("not an XLSX workbook, or one with a password: %w", err), file.Close())
	}
	// The stated sizes can be trusted: the zip reader fails on a part that is larger than stated.
	var size uint64
	for _, part := range zipped.File {
		size += min(part.UncompressedSize64, maxWorkbook+1)
		if size > maxWorkbook {
			return archive{}, cmp.Or(errWorkbookSize, file.Close())
		}
	}
	return archive{zipped, file}, nil
}

func (a archive) find(name string) (*zip.File, error) {
	// Some writers on Windows put backslashes between the folders.
	i := slices.IndexFunc(a.File, func(f *zip.File) bool {
		return strings.EqualFold(strings.ReplaceAll(f.Name, `\`, "/"), name)
	})
	if i < 0 {
		return nil, fmt.Errorf("damaged workbook: it has no part %q", name)
	}
	return a.File[i], nil
}

// parse calls read within the root element of a part.
func (a archive) parse(ctx context.Context, name string, read func(*xmltext.Parser) error) error {
	part, err := a.find(name)
	if err != nil {
		return err
	}
	content, err := part.Open()
	if err != nil {
		return err
	}
	defer content.Close()
	p, rooted := xmltext.NewParser(codec.WithContext(ctx, content)), false
	err = p.Content(nil, func(xml.StartElement) error { rooted = true; return read(p) })
	if err == nil && !rooted {
		return fmt.Errorf("damaged workbook: %s: %w", name, io.ErrUnexpectedEOF)
	}
	return err
}

// elements passes on all the elements of a small part, each with its parent's name.
func (a archive) elements(ctx context.Context, name string, visit func(parent string, element xml.StartElement)) error {
	return a.parse(ctx, name, func(p *xmltext.Parser) error {
		var walk func(xml.StartElement) error
		walk = func(element xml.StartElement) error {
			p.Limiter.Count(xmltext.FieldCost)
			visit(p.Parent(), element)
			return p.Content(nil, walk)
		}
		return p.Content(nil, walk)
	})
}

// related returns the parts that a part refers to, by the id and by the kind of each reference.
func (a archive) related(ctx context.Context, name string) (byID, byKind map[string]string, err error) {
	byID, byKind = map[string]string{}, map[string]string{}
	folder, base := path.Split(name)
	err = a.elements(ctx, folder+"_rels/"+base+".rels", func(_ string, link xml.StartElement) {
		target, absolute := strings.CutPrefix(xmltext.Attribute(link, "Target"), "/")
		if !absolute {
			target = path.Join(folder, target)
		}
		kind := path.Base(xmltext.Attribute(link, "Type"))
		byKind[kind] = target
		if kind == "worksheet" {
			byID[xmltext.Attribute(link, "Id")] = target
		}
	})
	return byID, byKind, err
}

func (a archive) readWorkbook(ctx context.Context) (*workbook, error) {
	_, top, err := a.related(ctx, "")
	if err != nil {
		return nil, err
	}
	sheetParts, parts, err := a.related(ctx, top["officeDocument"])
	if err != nil {
		return nil, err
	}
	book := &workbook{}
	err = a.elements(ctx, top["officeDocument"], func(parent string, e xml.StartElement) {
		part := sheetParts[xmltext.Attribute(e, "id")]
		if parent == "sheets" && part != "" {
			hidden := cmp.Or(xmltext.Attribute(e, "state"), "visible") != "visible"
			book.sheets = append(book.sheets, sheet{xmltext.UnescapeHex(xmltext.Attribute(e, "name")), part, hidden})
		}
		system := xmltext.Attribute(e, "date1904")
		if system == "1" || system == "true" {
			book.from1904 = true
		}
	})
	if err == nil && parts["styles"] != "" {
		book.styles, err = a.readStyles(ctx, parts["styles"])
	}
	if err == nil && parts["sharedStrings"] != "" {
		err = a.readSharedText(ctx, parts["sharedStrings"], book)
	}
	return book, err
}

func (a archive) readStyles(ctx context.Context, name string) ([]numberStyle, error) {
	var styles []numberStyle
	custom := map[string]numberStyle{}
	err := a.elements(ctx, name, func(parent string, e xml.StartElement) {
		id := xmltext.Attribute(e, "numFmtId")
		switch parent {
		case "numFmts":
			custom[id] = styleOfFormat(xmltext.Attribute(e, "formatCode"))
		case "cellXfs":
			style, defined := custom[id]
			if !defined {
				style = builtInStyle(id)
			}
			styles = append(styles, style)
		}
	})
	return styles, err
}

func (a archive) readSharedText(ctx context.Context, name string, book *workbook) error {
	part, err := a.find(name)
	if err == nil && part.UncompressedSize64 > maxSharedText {
		return errSharedText
	}
	return a.parse(ctx, name, func(p *xmltext.Parser) error {
		return p.Each([]string{"si"}, func(xml.StartElement) (err error) {
			book.sharedText, err = appendRichText(book.sharedText, p)
			book.sharedEnds = append(book.sharedEnds, uint32(len(book.sharedText)))
			return err
		})
	})
}

// appendRichText reads the rest of a string's element, leaving out its phonetic hints.
func appendRichText(dst []byte, p *xmltext.Parser) ([]byte, error) {
	err := p.Content(nil, func(e xml.StartElement) (err error) {
		switch e.Name.Local {
		case "t":
			dst, err = appendCellText(dst, p)
		case "r":
			dst, err = appendRichText(dst, p)
		}
		return err
	})
	return dst, err
}

func appendCellText(dst []byte, p *xmltext.Parser) ([]byte, error) {
	start := len(dst)
	dst, err := p.AppendText(dst)
	if bytes.Contains(dst[start:], []byte("_x")) {
		dst = append(dst[:start], xmltext.UnescapeHex(string(dst[start:]))...)
	}
	return dst, err
}

func (b *workbook) sharedString(index int) ([]byte, bool) {
	switch {
	case index < 0 || index >= len(b.sharedEnds):
		return nil, false
	case index == 0:
		return b.sharedText[:b.sharedEnds[0]], true
	}
	return b.sharedText[b.sharedEnds[index-1]:b.sharedEnds[index]], true
}
