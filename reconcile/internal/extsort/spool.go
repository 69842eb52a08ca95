package extsort

// Spool holds records in a temporary file, in the order in which they were added.
type Spool struct {
	file *spillFile
	// buffer holds the latest records, which are not yet in the file.
	buffer []byte
}

// NewSpool returns an empty spool in the budget's folder. The caller closes it.
func (m *Memory) NewSpool() (*Spool, error) {
	file, err := newSpillFile(m)
	if err != nil {
		return nil, err
	}
	return &Spool{file: file}, nil
}

// Add copies a record.
func (s *Spool) Add(key, cells []byte) error {
	s.buffer = AppendRecord(s.buffer, key, cells)
	if len(s.buffer) < runBuffer {
		return nil
	}
	return s.flush()
}

func (s *Spool) flush() error {
	n, err := s.file.file.WriteAt(s.buffer, s.file.size)
	s.file.size += int64(n)
	s.buffer = s.buffer[:0]
	if cap(s.buffer) > 2*runBuffer {
		s.buffer = nil // One large record is no reason to keep that much.
	}
	if err != nil {
		return s.file.memory.spillError(err)
	}
	return nil
}

// Each calls visit for every record. A record is valid during its visit.
func (s *Spool) Each(visit func(Record) error) error {
	if err := s.flush(); err != nil {
		return err
	}
	return Each(&runStream{file: s.file.file, left: run{size: s.file.size}}, visit)
}

// Close removes the file.
func (s *Spool) Close() { s.file.close() }
