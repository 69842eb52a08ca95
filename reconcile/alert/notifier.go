package alert

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.uber.org/zap"
)

const (
	// A failing delivery is tried for maxRetry, but after minRetry gives way to one for a later run.
	minRetry = 15 * time.Second
	maxRetry = 6 * time.Hour
	// HeartbeatName stands for a job's heartbeat URL among the names of destinations.
	HeartbeatName = "(heartbeat)"
)

// Store keeps what each destination has been told, for all the processes that run a job.
type Store interface {
	LockAlerts(ctx context.Context, job, destination string) (unlock func(), err error)
	AlertMemory(ctx context.Context, job, destination string) ([]byte, error)
	SaveAlertMemory(ctx context.Context, job, destination string, memory []byte) error
}

// Notifier delivers in the background. Each job and destination has a lane of
// its own, so one that is dead delays nothing else.
type Notifier struct {
	store  Store
	log    *zap.Logger
	failed func(destination string)

	ctx    context.Context
	cancel context.CancelFunc
	active sync.WaitGroup

	mu sync.Mutex
	// waiting has a key for each busy lane, holding its next delivery or nil. A later one takes the place of an
	// earlier.
	waiting map[lane]func()
}

type lane struct{ job, destination string }

// NewNotifier returns a notifier that calls failed after each attempt that fails.
func NewNotifier(store Store, log *zap.Logger, failed func(destination string)) *Notifier {
	ctx, cancel := context.WithCancel(context.Background())
	return &Notifier{store: store, log: log, failed: failed, ctx: ctx, cancel: cancel, waiting: map[lane]func(){}}
}

// Notify tells each of the rule's destinations what it should hear of the run.
func (n *Notifier) Notify(rule Rule, run Run) {
	for _, to := range rule.To {
		n.enqueue(lane{run.Job, to.Name}, func() error { return n.tell(to, rule, run) })
	}
}

// Heartbeat requests a URL, to show that a job has completed.
func (n *Notifier) Heartbeat(job, address string) {
	l := lane{job, HeartbeatName}
	n.enqueue(l, func() error {
		return n.retry(l, func() error { return call(n.ctx, http.MethodGet, address, http.Header{}, nil) })
	})
}

// Close waits for the deliveries under way, and gives up on them after grace.
// An alert that did not arrive is not remembered, so the job's next run sends it.
func (n *Notifier) Close(grace time.Duration) {
	defer n.cancel()
	defer time.AfterFunc(grace, n.cancel).Stop()
	n.active.Wait()
}

func (n *Notifier) enqueue(l lane, deliver func() error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	next := func() {
		if err := deliver(); err != nil {
			n.logger(l).Error("alert not delivered", zap.Error(err))
		}
	}
	if _, busy := n.waiting[l]; busy {
		n.waiting[l] = next
		return
	}
	n.waiting[l] = nil
	n.active.Go(func() {
		for ; next != nil; next = n.take(l) {
			next()
		}
	})
}

// take returns a lane's next delivery, or closes the lane and returns nil.
func (n *Notifier) take(l lane) func() {
	n.mu.Lock()
	defer n.mu.Unlock()
	next := n.waiting[l]
	n.waiting[l] = nil
	if next == nil {
		delete(n.waiting, l)
	}
	return next
}

func (n *Notifier) overtaken(l lane) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.waiting[l] != nil
}

// tell decides, sends and remembers, in that order.
func (n *Notifier) tell(to Destination, rule Rule, run Run) error {
	unlock, err := n.store.LockAlerts(n.ctx, run.Job, to.Name)
	if err != nil {
		return fmt.Errorf("wait for an earlier alert: %w", err)
	}
	defer unlock()

	var known memory
	stored, err := n.store.AlertMemory(n.ctx, run.Job, to.Name)
	if stored != nil {
		err = json.Unmarshal(stored, &known)
	}
	l := lane{run.Job, to.Name}
	if err != nil {
		// An alert sent twice is better than none.
		n.logger(l).Error("cannot read what was sent before", zap.Error(err))
	}
	kind, next := rule.decide(known, run)
	if kind != "" {
		event := newEvent(kind, run)
		if err := n.retry(l, func() error { return to.Send(n.ctx, event) }); err != nil {
			return err
		}
		n.logger(l).Info("alert sent", zap.String("event", string(kind)), zap.Int64("run", run.ID))
	}
	stored, err = json.Marshal(next)
	if err == nil {
		err = n.store.SaveAlertMemory(context.WithoutCancel(n.ctx), run.Job, to.Name, stored)
	}
	if err != nil {
		n.logger(l).Error("cannot remember what was sent", zap.Error(err))
	}
	return nil
}

// retry makes attempts, further and further apart, and returns the error of the last.
func (n *Notifier) retry(l lane, attempt func() error) (last error) {
	pauses := backoff.NewExponentialBackOff()
	pauses.MaxInterval = 30 * time.Second
	start := time.Now()
	_, _ = backoff.Retry(n.ctx, func() (struct{}, error) {
		last = attempt()
		if last == nil {
			return struct{}{}, nil
		}
		n.failed(l.destination)
		if time.Since(start) > minRetry && n.overtaken(l) {
			return struct{}{}, backoff.Permanent(last)
		}
		return struct{}{}, last
	}, backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(maxRetry), backoff.WithNotify(func(err error, pause time.Duration) {
		n.logger(
			l,
		).Warn(
			"delivery failed; trying again",
			zap.Error(err),
			zap.Duration("in", pause.Round(time.Millisecond)),
		)
	}))
	return last
}

func (n *Notifier) logger(l lane) *zap.Logger {
	return n.log.With(zap.String("job", l.job), zap.String("destination", l.destination))
}
