package memtable

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/reconcile/reconcile/reconcile/dataset"
	"github.com/reconcile/reconcile/reconcile/value"
)

// Null stands for NULL in a [Row].
const Null = "NULL"

// Row is the text of each value. The first is the key, which is an integer or [Null].
type Row []string

func (r Row) String() string { return strings.Join(r, ",") }

// Call is a kind of request to a table.
type Call string

// The calls. Those from Begin on belong to a transaction.
const (
	Scan       Call = "scan"
	Find       Call = "find"
	Count      Call = "count"
	Boundaries Call = "boundaries"
	Digests    Call = "digests"
	Fetch      Call = "fetch"
	Begin      Call = "begin"
	Apply      Call = "apply"
	Commit     Call = "commit"
)

// Hooks change how a table behaves. Any of them may be nil, and they may be called from several goroutines at once.
type Hooks struct {
	// Before is called first, with the number of calls of the kind so far, this one included. An error fails the call.
	// For Begin and for a read outside a transaction, it may change the table.
	Before func(call Call, n int) error
	// After is called once a read has passed on its rows or a commit has taken effect. An error fails the call.
	After func(call Call, n int) error
	// Refuse returns why a row may not be stored, as a check constraint does, or "".
	Refuse func(Row) string
	// Store returns the row to store in place of the one sent, as a trigger does.
	Store func(Row) Row
}

// ForeignKey makes a column refer to the key of a table, which may be the column's own.
type ForeignKey struct {
	Column int
	Parent *Table
}

// Table is a dataset whose key is its first column. Set its fields before its first use.
type Table struct {
	Hooks
	Name        string
	Columns     []dataset.Column
	ForeignKeys []ForeignKey
	// Indexes holds the primary key, unless a test takes it away.
	Indexes []dataset.Index
	// NoDigests leaves ranges to be fetched. EmptySums makes digests that could not hash their range.
	NoDigests, EmptySums bool
	// SharedLock tells the core that inserts may overlap. Transactions take turns all the same.
	SharedLock bool

	// writeLock is held for the length of a transaction. It is a channel so that testing/synctest sees the wait.
	writeLock chan struct{}

	// mu guards what follows.
	mu sync.Mutex
	// rows is in key order. It is replaced and never changed, so that a reader can keep it.
	rows     []Row
	children []*Table
	calls    map[Call]int
	sent     map[Call]int
}

// New returns a table with the integer primary key "id", and a nullable text column for each further name.
func New(name string, columns ...string) *Table {
	t := &Table{
		Name:      name,
		Columns:   []dataset.Column{{Name: "id", Type: value.Type{Kind: value.Number, IntegerBits: 64}}},
		Indexes:   []dataset.Index{{Columns: []string{"id"}, Primary: true, Unique: true}},
		writeLock: make(chan struct{}, 1),
		calls:     map[Call]int{},
		sent:      map[Call]int{},
	}
	for _, column := range columns {
		t.Columns = append(t.Columns, dataset.Column{Name: column, Type: value.Type{Kind: value.Text}, Nullable: true})
	}
	return t
}

// Refer adds a nullable integer column that refers to the key of a table.
func (t *Table) Refer(column string, parent *Table) *Table {
	t.ForeignKeys = append(t.ForeignKeys, ForeignKey{Column: len(t.Columns), Parent: parent})
	t.Columns = append(t.Columns, dataset.Column{Name: column, Type: parent.Columns[0].Type, Nullable: true})
	parent.children = append(parent.children, t)
	return t
}

// Numbered returns rows with the keys from first to last, each with one further value that is made of its key.
func Numbered(first, last int) []Row {
	var rows []Row
	for id := first; id <= last; id++ {
		rows = append(rows, Row{strconv.Itoa(id), "v" + strconv.Itoa(id)})
	}
	return rows
}

// Add adds rows, whatever the constraints say.
func (t *Table) Add(rows ...Row) *Table {
	t.edit(func(old []Row) []Row { return withRows(old, rows...) })
	return t
}

// Remove removes the rows that have a key.
func (t *Table) Remove(key string) {
	t.edit(func(old []Row) []Row { return withoutKey(old, key) })
}

// Put replaces the rows that have a row's key by that row. As with an UPDATE, no reader finds the key absent meanwhile.
func (t *Table) Put(row Row) {
	t.edit(func(old []Row) []Row { return withRows(withoutKey(old, row[0]), row) })
}

func withRows(old []Row, rows ...Row) []Row {
	return slices.SortedStableFunc(slices.Values(append(old, rows...)), byKey)
}

func withoutKey(rows []Row, key string) []Row {
	return slices.DeleteFunc(rows, func(row Row) bool { return row[0] == key })
}

// edit replaces the rows by what change makes of a copy, once no transaction is open.
func (t *Table) edit(change func([]Row) []Row) {
	t.writeLock <- struct{}{}
	defer func() { <-t.writeLock }()
	t.setRows(change(slices.Clone(t.Rows())))
}

func (t *Table) setRows(rows []Row) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.rows = rows
}

// Rows returns the committed rows in key order. The caller must not change them.
func (t *Table) Rows() []Row {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.rows
}

// Calls returns the number of calls of a kind so far.
func (t *Table) Calls(call Call) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.calls[call]
}

// Sent returns the number of rows that the reads of a kind have passed on so far.
func (t *Table) Sent(call Call) int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.sent[call]
}

// call counts a call, and makes it between its hooks.
func (t *Table) call(ctx context.Context, call Call, do func() error) error {
	t.mu.Lock()
	t.calls[call]++
	n := t.calls[call]
	t.mu.Unlock()
	if t.Before != nil {
		if err := t.Before(call, n); err != nil {
			return err
		}
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := do(); err != nil || t.After == nil {
		return err
	}
	return t.After(call, n)
}

// compareKeys orders integers that are not negative, and puts NULL first.
func compareKeys(a, b string) int {
	length := func(key string) int {
		if key == Null {
			return 0
		}
		return len(key)
	}
	return cmp.Or(cmp.Compare(length(a), length(b)), cmp.Compare(a, b))
}

func byKey(a, b Row) int { return compareKeys(a[0], b[0]) }

// search returns the position of the first row whose key is not below a given one, and whether it has that key.
func search(rows []Row, key string) (int, bool) {
	return slices.BinarySearchFunc(rows, Row{key}, byKey)
}

// decode returns the text of some cells.
func decode(cells value.Cells) (row Row) {
	for _, v := range cells.All() {
		text := string(v.Bytes)
		if v.Kind == value.Null {
			text = Null
		}
		row = append(row, text)
	}
	return row
}

// encode returns the cells of the named columns of a row.
func (t *Table) encode(row Row, columns []string) (cells value.Cells) {
	for _, name := range columns {
		i := t.position(name)
		if row[i] == Null {
			cells = cells.Append(value.Null, nil)
		} else {
			cells = cells.AppendString(t.Columns[i].Type.Kind, row[i])
		}
	}
	return cells
}

func (t *Table) position(column string) int {
	return slices.IndexFunc(t.Columns, func(c dataset.Column) bool { return c.Name == column })
}

// selected returns those of some rows that are in a selection's window.
func (t *Table) selected(rows []Row, sel dataset.Selection) ([]Row, error) {
	if sel.Where != "" {
		return nil, errors.New("a table in memory runs no SQL")
	}
	if sel.Since == nil {
		return rows, nil
	}
	column, cutoff := t.position(sel.Since.Column), sel.Since.Cutoff.UTC().Format(time.DateTime)
	old := func(row Row) bool { return row[column] == Null || row[column] < cutoff }
	return slices.DeleteFunc(slices.Clone(rows), old), nil
}
