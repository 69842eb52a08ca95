package extsort

// Prefetcher brings scattered bytes into the processor's cache. Loads that follow
// each other closely overlap, where work on one record after another waits for each.
type Prefetcher struct {
	count  int
	wanted [256]*byte
}

func (f *Prefetcher) Add(b *byte) {
	f.wanted[f.count&255] = b
	f.count++
}

// AddStart adds the first cache lines of a record of about the given size.
func (f *Prefetcher) AddStart(b []byte, size int) {
	last := min(size, len(b), 128) - 1
	f.Add(&b[0])
	f.Add(&b[last/2])
	f.Add(&b[last])
}

// Load loads the bytes added since the last call. The caller must store the result, or the compiler would drop the
// loads.
func (f *Prefetcher) Load() (sum byte) {
	for _, b := range f.wanted[:min(f.count, len(f.wanted))] {
		sum += *b
	}
	f.count = 0
	return sum
}
