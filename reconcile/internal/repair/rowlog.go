package repair

import (
	"cmp"

	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/diff"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/value"
)

// rowLog holds the findings that were not written, within the memory budget. The zero value is empty.
type rowLog struct {
	count int64
	// rows has a record for each, as [diff.Outcomes] wants. The cells that identify the row follow the reason.
	rows *extsort.Sorter
	// err is the first failure to keep a record. The count is right even then.
	err error
}

// log adds a finding to a log.
func (p *writePass) log(to *rowLog, f diff.Row, outcome drift.Outcome, reason string) {
	columns, compared := p.table.columns, p.comparedCells(f.AnyRow())
	if p.table.creates {
		f.Key = p.table.plan.Mapping.AppendKey(nil, compared) // The new table's types may have changed the key.
	}
	var masked value.Cells
	key := columns.Mask(&masked, compared)
	if len(columns.Key) > 0 {
		key = key.Pick(nil, columns.Key)
	}
	if to.rows == nil {
		to.rows = p.table.env.Memory.NewSorter()
	}
	record := value.Cells(nil).AppendString(value.Text, string(outcome)).AppendString(value.Text, reason)
	to.count, to.err = to.count+1, cmp.Or(to.err, to.rows.Add(f.Key, append(record, key...)))
}

// merge moves another log into this one.
func (l *rowLog) merge(other *rowLog) {
	if l.rows == nil {
		*l, *other = *other, rowLog{}
	}
	if other.rows != nil {
		l.count += other.count
		l.err = cmp.Or(l.err, other.err, other.rows.Finish(), other.rows.Each(l.rows.AddRecord))
	}
	other.reset()
}

func (l *rowLog) reset() {
	if l.rows != nil {
		l.rows.Reset()
	}
	*l = rowLog{}
}

// comparedCells cuts a whole row of the target down to the columns that are compared.
func (p *writePass) comparedCells(row value.Cells) value.Cells {
	rest := row
	for range p.table.columns.Columns {
		_, rest = rest.Next()
	}
	return row[:len(row)-len(rest)]
}
