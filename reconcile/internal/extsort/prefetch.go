package extsort

// Prefetcher brings scattered bytes into the processor's cache before they are needed. Loads that are issued
// together wait for memory at the same time, whereas work on one record after another would wait for each in turn.
// The zero value is ready for use.
type Prefetcher struct {
	count  int
	wanted [256]*byte
}

// Add notes a byte for the next Load. Only the latest 256 are kept.
func (p *Prefetcher) Add(b *byte) {
	p.wanted[p.count&255] = b
	p.count++
}

// AddStart adds the first cache lines of a record of about the given size.
func (p *Prefetcher) AddStart(b []byte, size int) {
	last := min(size, len(b), 128) - 1
	p.Add(&b[0])
	p.Add(&b[last/2])
	p.Add(&b[last])
}

// Load loads the bytes added since the last call. The caller must store the result, or the compiler would drop the
// loads.
func (p *Prefetcher) Load() (sum byte) {
	for _, b := range p.wanted[:min(p.count, len(p.wanted))] {
		sum += *b
	}
	p.count = 0
	return sum
}
