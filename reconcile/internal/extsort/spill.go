package extsort

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
)

// mergeWidth is the most runs that are read at once. Each takes two buffers of runBuffer bytes.
const (
	mergeWidth = 128
	runBuffer  = 64 << 10
)

// spillFile holds sorted runs of records, end to end.
type spillFile struct {
	memory *Memory
	file   *os.File
	// needsRemoval is set where the system cannot unlink an open file, so that close has to remove it.
	needsRemoval bool
	size         int64
	runs         []run
	// number is set for a file of large rows, and tells it from the others.
	number uint64
}

// newSpillFile unlinks the file at once, so that not even a killed process leaves rows behind.
func newSpillFile(m *Memory) (*spillFile, error) {
	file, err := os.CreateTemp(m.tempDir, "reconcile-*.spill")
	if err != nil {
		return nil, m.spillError(err)
	}
	return &spillFile{memory: m, file: file, needsRemoval: os.Remove(file.Name()) != nil}, nil
}

func (m *Memory) spillError(err error) error {
	return fmt.Errorf("spill rows to disk: %w; free some space, or choose another folder with %s", err, m.tempDirOption)
}

// addRuns makes room for runs of the given sizes, and returns them to be written in any order.
func (f *spillFile) addRuns(sizes ...int64) []run {
	for _, size := range sizes {
		f.runs = append(f.runs, run{offset: f.size, size: size})
		f.size += size
	}
	return f.runs[len(f.runs)-len(sizes):]
}

// writeRun writes sorted records to a run that addRuns has made room for, and sets its bookmarks.
func (f *spillFile) writeRun(to *run, records Stream) error {
	out, at := bufio.NewWriterSize(io.NewOffsetWriter(f.file, to.offset), MaxBlock), int64(0)
	err := Each(records, func(r Record) error {
		if at >= int64(len(to.bookmarks))*MaxBlock {
			to.bookmarks = append(to.bookmarks, newBookmark(r.Key(), at))
		}
		n, err := out.Write(r)
		at += int64(n)
		return err
	})
	if err == nil {
		err = out.Flush()
	}
	if err != nil {
		return f.memory.spillError(err)
	}
	return nil
}

// writeBlocks is writeRun for records that are in order as they lie.
func (f *spillFile) writeBlocks(to *run, blocks [][]byte) error {
	var at int64
	for _, block := range blocks {
		to.bookmarks = append(to.bookmarks, newBookmark(Record(block).Key(), at))
		if _, err := f.file.WriteAt(block, to.offset+at); err != nil {
			return f.memory.spillError(err)
		}
		at += int64(len(block))
	}
	return nil
}

// mergeRuns merges the runs into fewer, in a file that replaces f.
func (f *spillFile) mergeRuns() (*spillFile, error) {
	fewer, err := newSpillFile(f.memory)
	if err != nil {
		return f, err
	}
	defer f.close()
	for runs := range slices.Chunk(f.runs, mergeWidth) {
		last := runs[len(runs)-1]
		merged := fewer.addRuns(last.offset + last.size - runs[0].offset)
		if err := fewer.writeRun(&merged[0], MergeStreams(f.streams(runs, nil))); err != nil {
			return fewer, err
		}
	}
	return fewer, nil
}

// streams reads each run from its last bookmark before a key, and for nil from its start.
func (f *spillFile) streams(runs []run, from []byte) []Stream {
	streams := make([]Stream, len(runs))
	for i, r := range runs {
		at := seek(r.bookmarks, from)
		streams[i] = &runStream{file: f.file, left: run{offset: r.offset + at, size: r.size - at}}
	}
	return streams
}

// close ignores errors: nothing in the file is wanted any more.
func (f *spillFile) close() {
	_ = f.file.Close()
	if f.needsRemoval {
		_ = os.Remove(f.file.Name())
	}
}
