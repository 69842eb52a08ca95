package dashboard

const pageRows = 50

// paging is the place of a page in a list. Previous and Next are the offsets of its neighbours, or -1.
type paging struct{ Offset, Previous, Next int64 }

func newPaging(offset int64, more bool) paging {
	p := paging{Offset: offset, Previous: -1, Next: -1}
	if offset > 0 {
		p.Previous = max(offset-pageRows, 0)
	}
	if more {
		p.Next = offset + pageRows
	}
	return p
}

func pageOf[T any](all []T, offset int64) []T {
	size := int64(len(all))
	return all[min(offset, size):min(offset+pageRows, size)]
}
