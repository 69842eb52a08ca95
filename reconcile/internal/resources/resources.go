package resources

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"github.com/reconcile/reconcile/reconcile/internal/extsort"
	"github.com/reconcile/reconcile/reconcile/option"
	"github.com/reconcile/reconcile/reconcile/progress"
)

// Set is what all the work of one run shares.
type Set struct {
	// Memory is the budget for rows.
	Memory *extsort.Memory
	// Meter follows the run's progress. It is never nil.
	Meter *progress.Meter
	// Workers is the number of reads that may be in progress at once.
	Workers int
	// Pairs is the number of pairs that are taken through a step at once.
	Pairs int
	// Spelling is how messages name options.
	Spelling option.Spelling
	// Started is the start of the run, and Deadline when it is to stop, or zero.
	Started, Deadline time.Time
	// slots caps the reads in progress, across pairs.
	slots *semaphore.Weighted
	// largeRows shares out the budget among the work on rows that are large beside it.
	largeRows *semaphore.Weighted
	// Limiters cap the rows read per second: the first from all sources, and the second from all targets. They are
	// nil where there is no limit.
	Limiters [2]*rate.Limiter
}

// New returns the resources for one run, with defaults for whatever the tuning leaves at zero.
func New(tuning option.Tuning) *Set {
	budget := cmp.Or(tuning.Memory, option.DefaultMemory)
	s := &Set{
		Memory:   extsort.NewMemory(budget, tuning.TempDir, tuning.Spelling.Text("--temp-dir")),
		Spelling: tuning.Spelling,
		Meter:    cmp.Or(tuning.Meter, &progress.Meter{}),
		Workers:  cmp.Or(max(tuning.Workers, 0), min(max(runtime.GOMAXPROCS(0), 4), 8)),
	}
	s.Pairs = s.Workers
	s.Started = time.Now().UTC().Truncate(time.Millisecond)
	if tuning.MaxRuntime > 0 {
		s.Deadline = s.Started.Add(tuning.MaxRuntime)
	}
	s.slots = semaphore.NewWeighted(int64(s.Workers))
	s.largeRows = semaphore.NewWeighted(budget)
	for i := range s.Limiters {
		if tuning.MaxRowsPerSecond > 0 {
			s.Limiters[i] = rate.NewLimiter(rate.Limit(tuning.MaxRowsPerSecond), tuning.MaxRowsPerSecond/10+1)
		}
	}
	return s
}

// WithWorker waits until one of the run's workers is free, and holds it while work runs. If the context ends first,
// it returns the cause.
func (s *Set) WithWorker(ctx context.Context, work func() error) error {
	if s.slots.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer s.slots.Release(1)
	return work()
}

// rowCopies is about how often a row is in memory while it is read and compared: on each side, in the driver and
// on its way to a sorter.
const rowCopies = 8

// FillsBudget reports whether the work on one row of some size takes all of the budget.
func (s *Set) FillsBudget(rowBytes int64) bool {
	return rowBytes > extsort.MaxBlock && rowCopies*rowBytes >= s.Memory.Limit()
}

// WithRoomFor runs work on rows of some size once the other work on large rows leaves room for it in the budget. Rows
// that fill the budget are worked on alone.
func (s *Set) WithRoomFor(ctx context.Context, rowBytes int64, work func() error) error {
	if rowBytes <= extsort.MaxBlock {
		return work()
	}
	room := min(rowCopies*rowBytes, s.Memory.Limit())
	if s.largeRows.Acquire(ctx, room) != nil {
		return context.Cause(ctx)
	}
	defer s.largeRows.Release(room)
	return work()
}

// InTurn returns a function that runs reads of rows of some size: one at a time if such a row fills the budget, and
// otherwise as they come.
func (s *Set) InTurn(rowBytes int64) func(read func() error) error {
	var turn sync.Mutex
	return func(read func() error) error {
		if s.FillsBudget(rowBytes) {
			turn.Lock()
			defer turn.Unlock()
		}
		return read()
	}
}

// WithoutProgress returns the same resources for work that the run's meter is not to count.
func (s *Set) WithoutProgress() *Set {
	quiet := *s
	quiet.Meter = &progress.Meter{}
	return &quiet
}

// ErrOutOfTime is the cause with which a context ends at the run's deadline.
var ErrOutOfTime = errors.New("stopped at max_runtime")

// OutOfTime reports whether the run's deadline has passed.
func (s *Set) OutOfTime() bool { return !s.Deadline.IsZero() && time.Now().After(s.Deadline) }

// UntilDeadline returns a context that ends at the run's deadline, but no sooner than after least.
func (s *Set) UntilDeadline(ctx context.Context, least time.Duration) (context.Context, context.CancelFunc) {
	if s.Deadline.IsZero() {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, max(time.Until(s.Deadline), least), ErrOutOfTime)
}

// WithoutDeadline returns the same resources for work that is of no use unless it is finished.
func (s *Set) WithoutDeadline() *Set {
	whole := *s
	whole.Deadline = time.Time{}
	return &whole
}
