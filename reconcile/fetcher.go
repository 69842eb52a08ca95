package reconcile

// fetcher brings scattered bytes into the processor's cache. Loads that follow
// each other closely overlap, where work on one record after another waits for each.
type fetcher struct {
	count  int
	wanted [256]*byte
}

func (f *fetcher) add(b *byte) {
	f.wanted[f.count&255] = b
	f.count++
}

// addStart adds the first cache lines of a record of about the given size.
func (f *fetcher) addStart(b []byte, size int) {
	last := min(size, len(b), 128) - 1
	f.add(&b[0])
	f.add(&b[last/2])
	f.add(&b[last])
}

// fetch loads the bytes added since the last call. The caller must store the result, or the compiler would drop the loads.
func (f *fetcher) fetch() (sum byte) {
	for _, b := range f.wanted[:min(f.count, len(f.wanted))] {
		sum += *b
	}
	f.count = 0
	return sum
}
