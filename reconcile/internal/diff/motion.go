package diff

import (
	"bytes"
	"context"
	"hash/crc32"
	"slices"
	"time"

	"github.com/reconcile/reconcile/reconcile/drift"
	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/internal/mapping"
	"github.com/reconcile/reconcile/reconcile/value"
)

const (
	// Each of the first waitingReadings rechecks gives the other side time to catch up.
	waitingReadings = 4
	// A cell that changes back and forth can seem to hold still in those. So closer readings follow, until
	// stableReadings in a row have left every verdict as it was. They are only for up to maxWatchedRows.
	stableReadings, maxReadings, maxWatchedRows = 7, 24, 100_000
)

// stillSides is a set of sides, with bit n for side n: those that have held still, in every recheck, in something
// that differed in every recheck. A difference with such a side is drift, and one with none is in flight.
type stillSides = byte

const bothSides stillSides = 1<<mapping.Source | 1<<mapping.Target

// motion follows the keys that differ from one reading to the next, to tell drift from rows in flight.
type motion struct {
	columns  *mapping.Mapping
	comparer mapping.Comparer
	// readings counts the rechecks, and lastChange is the latest in which a key ceased to look like drift.
	readings, lastChange int
	// wait is the time between the last two readings that waited for the other side.
	wait time.Duration
	// drifted counts the keys that look like drift in the latest recheck.
	drifted int64
	// moved marks the sides on which a row has changed between two readings.
	moved [2]bool
	// vanished counts, where whole rows are matched, the unmatched rows that each side no longer has.
	vanished [2]int64
	// lostRows is set once a side has lacked a row that it had in the reading before.
	lostRows bool
	// still holds, for each key that differs, the stillSides of each cell and then those of the whole row.
	// The first recheck leaves it empty, since the first reading did not wait for the other side.
	still *extsort.Sorter

	sides     []stillSides
	positions []int
}

func (c *Comparison) newMotion() *motion {
	return &motion{columns: c.columns, comparer: mapping.NewComparer(c.columns), still: c.env.Memory.NewSorter()}
}

// keyReadings is two readings of one key.
type keyReadings struct {
	before Row
	// now is nil for a side that has no row. It is not set for a repeated key.
	now               [2]value.Cells
	repeated, differs bool
	// still is the key's record in [motion.still], or nil.
	still []stillSides
}

// observe takes in a key's new reading, and adds its record to [motion.still] if it differs.
// The rows of a repeated key cannot be followed one by one, so they count as holding still.
func (m *motion) observe(r keyReadings) error {
	var held stillSides
	for n := range r.now {
		if r.repeated && r.differs || !r.repeated && bytes.Equal(r.before.Rows[n], r.now[n]) {
			held |= 1 << n
		} else {
			m.moved[n] = true
		}
	}
	if len(m.columns.Key) == 0 && !r.repeated && r.now[mapping.Source] == nil && r.now[mapping.Target] == nil {
		m.noteVanished(r.before)
	}
	if m.readings == 1 {
		return nil
	}
	m.sides = append(m.sides[:0], r.still...)
	if r.still == nil {
		m.startRecord(r.before)
	}
	wasDrift := isDrift(m.sides)
	m.narrowRecord(r, held)
	if r.differs && isDrift(m.sides) {
		m.drifted++
	} else if wasDrift {
		m.lastChange = m.readings
	}
	if !r.differs {
		return nil
	}
	return m.still.Add(r.before.Key, m.sides)
}

func (m *motion) noteVanished(f Row) {
	for n, row := range f.Rows {
		if row != nil {
			m.vanished[n]++
		}
	}
}

// startRecord sets the record for a finding of the first recheck.
func (m *motion) startRecord(f Row) {
	m.sides = append(append(m.sides[:0], make([]stillSides, len(m.columns.Columns))...), bothSides)
	for _, i := range m.changed(f.Rows) {
		m.sides[i] = bothSides
	}
}

// narrowRecord takes out of the record the sides that have moved, and the cells that no longer differ.
// held has the sides whose whole row is as it was.
func (m *motion) narrowRecord(r keyReadings, held stillSides) {
	m.sides[len(m.columns.Columns)] &= held
	if r.repeated {
		clear(m.sides[:len(m.columns.Columns)])
	}
	if held == bothSides {
		return
	}
	changed := m.changed(r.now)
	for i := range m.columns.Columns {
		if m.sides[i] != 0 && !slices.Contains(changed, i) {
			m.sides[i] = 0
		}
		for n := range r.now {
			if m.sides[i] != 0 && !sameCell(r.before.Rows[n].At(i), r.now[n].At(i)) {
				m.sides[i] &^= 1 << n
			}
		}
	}
}

// changed returns the columns in which two rows differ, or none if a side has no row.
func (m *motion) changed(rows [2]value.Cells) []int {
	m.positions = m.positions[:0]
	if rows[mapping.Source] != nil && rows[mapping.Target] != nil {
		m.positions = m.comparer.Changed(m.positions, rows[mapping.Source], rows[mapping.Target])
	}
	return m.positions
}

func sameCell(a, b value.Value) bool { return a.Kind == b.Kind && bytes.Equal(a.Bytes, b.Bytes) }

func isDrift(record []stillSides) bool {
	return slices.ContainsFunc(record, func(sides stillSides) bool { return sides != 0 })
}

// needsReading reports whether the verdicts could still change. byPosition is set where the follower was waited for.
// Without that, a target that has stood still for the whole wait to settle has nothing on its way.
func (m *motion) needsReading(byPosition bool) bool {
	switch {
	case m.readings == 1:
		return m.moved[mapping.Target] || byPosition && m.moved[mapping.Source]
	case m.readings < waitingReadings:
		return true
	}
	return m.drifted > 0 && m.still.Len() <= maxWatchedRows &&
		m.readings < min(max(m.lastChange, 1)+stableReadings, maxReadings)
}

// separate moves the rows in flight out of the differences, and marks the cells in flight in the rows that stay.
func (m *motion) separate(ctx context.Context, found *Findings) error {
	defer m.still.Reset()
	// Where whole rows are matched, a row that changes on both sides is two rows that are gone.
	found.drifted.InFlight += slices.Min(m.vanished[:])
	if m.still.Len() == 0 {
		return nil
	}
	all := found.differences
	defer all.Reset()
	found.differences = found.memory.NewSorter()
	streams := []extsort.Stream{all.Stream(), m.still.Stream()}
	err := extsort.Join(ctx, streams, func(key []byte, groups []extsort.Group) error {
		for encoded := range groups[0].Rows() {
			f := DecodeRow(key, encoded)
			if !f.Repeated {
				m.judge(&f, groups[1].First(), &found.tally)
			}
			if err := found.add(f); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return found.finish()
}

// judge marks what is in flight in a finding, and takes that out of the counts of drift.
func (m *motion) judge(f *Row, record []stillSides, counts *tally) {
	wholeRow := record[len(m.columns.Columns)]
	if wholeRow != 0 {
		return
	}
	for _, i := range m.changed(f.Rows) {
		if record[i] == 0 {
			f.InFlightCells = append(f.InFlightCells, i)
			counts.columns[i]--
		}
	}
	if isDrift(record) {
		return
	}
	f.InFlight, f.InFlightCells = true, nil
	counts.drifted.InFlight++
	switch f.Status {
	case drift.Missing:
		counts.drifted.Missing--
	case drift.Extra:
		counts.drifted.Extra--
	default:
		counts.drifted.Changed--
	}
}

// KeySamples returns hashes of the keys that are drift, and of those in flight.
func (c *Comparison) KeySamples() drift.KeySamples {
	counts := c.Counts()
	return drift.KeySamples{
		Drift:    c.sampleKeys(c.findings.differences, counts.Changed+counts.Missing+counts.Extra),
		InFlight: c.sampleKeys(c.findings.inFlight, counts.InFlight),
	}
}

// sampleKeys keeps the lowest hashes, so that runs sample the same keys. Where keys cannot be told apart, or are
// masked, one hash stands for them all.
func (c *Comparison) sampleKeys(findings *extsort.Sorter, rows int64) (hashes []uint32) {
	const most = 4096
	switch {
	case rows == 0:
		return nil
	case len(c.columns.Key) == 0 || c.columns.MasksKey():
		return []uint32{0}
	}
	keepLowest := func() {
		slices.Sort(hashes)
		hashes = hashes[:min(len(hashes), most)]
	}
	// A spill file that cannot be read only makes the sample smaller.
	_ = findings.Each(func(r extsort.Record) error {
		hashes = append(hashes, crc32.ChecksumIEEE(r.Key()))
		if len(hashes) == 2*most {
			keepLowest()
		}
		return nil
	})
	keepLowest()
	return hashes
}
