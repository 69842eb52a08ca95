package alert

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"go.uber.org/zap"
)

const (
	// A failing delivery is retried for up to maxRetryTime. After minRetryTime it is abandoned if a delivery for a
	// later run is waiting.
	minRetryTime = 15 * time.Second
	maxRetryTime = 6 * time.Hour
	// heartbeatName stands for a job's heartbeat URL among the names of destinations.
	heartbeatName = "(heartbeat)"
)

// Store keeps what each destination has been told, for all the processes that run a job.
type Store interface {
	LockAlerts(ctx context.Context, job, destination string) (unlock func(), err error)
	AlertMemory(ctx context.Context, job, destination string) ([]byte, error)
	SaveAlertMemory(ctx context.Context, job, destination string, stored []byte) error
}

// Notifier sends alerts in the background. Each combination of a job and a destination has its own queue, so a
// destination that is down delays no other.
type Notifier struct {
	store  Store
	log    *zap.Logger
	failed func(destination string)

	ctx    context.Context
	cancel context.CancelFunc
	active sync.WaitGroup

	mu sync.Mutex
	// waiting has an entry for each busy queue: the delivery to run next, or nil if there is none.
	waiting map[queueKey]func()
	// remembered copies the states that this process has saved or tried to, so that a failing store neither
	// silences alerts nor repeats them.
	remembered map[queueKey]memory
}

// queueKey identifies the queue of one job and destination.
type queueKey struct{ job, destination, recipient string }

// storedAs returns the name under which the store knows the destination.
func (k queueKey) storedAs() string {
	return Destination{Name: k.destination, Recipient: k.recipient}.String()
}

// NewNotifier returns a notifier that calls failed, if it is set, after each attempt that fails.
func NewNotifier(store Store, log *zap.Logger, failed func(destination string)) *Notifier {
	ctx, cancel := context.WithCancel(context.Background())
	return &Notifier{
		store: store, log: log, failed: failed, ctx: ctx, cancel: cancel,
		waiting: map[queueKey]func(){}, remembered: map[queueKey]memory{},
	}
}

// Notify sends each of the rule's destinations the alert that the run calls for, if any. It does not wait.
func (n *Notifier) Notify(rule Rule, run Run) {
	n.notifyAll(rule, run.Job, func(known memory) (Event, memory) {
		kind, next := rule.decide(known, run)
		return newEvent(kind, run), next
	})
}

// NotifyProblem tells each of the rule's destinations of a problem, unless it already knows. It does not wait.
func (n *Notifier) NotifyProblem(rule Rule, problem Problem) {
	now := time.Now()
	n.notifyAll(rule, problem.Job, func(known memory) (Event, memory) {
		event := problem.event()
		event.Kind, known = rule.decideProblem(known, problem, now)
		return event, known
	})
}

// decision takes what a destination knows, and returns the event to send and what it then knows. An event without a
// kind is not sent.
type decision func(known memory) (Event, memory)

func (n *Notifier) notifyAll(rule Rule, job string, decide decision) {
	for _, to := range rule.To {
		key := queueKey{job, to.Name, to.Recipient}
		n.enqueue(key, func() error { return n.sendIfNeeded(key, to, decide) })
	}
}

// Heartbeat calls beat, with the retries of an alert, to show that a job has completed. It does not wait.
func (n *Notifier) Heartbeat(job string, beat func(context.Context) error) {
	key := queueKey{job: job, destination: heartbeatName}
	n.enqueue(key, func() error { return n.retry(key, func() error { return beat(n.ctx) }) })
}

// Close waits for the deliveries under way, and gives up on them after grace.
// An alert that did not arrive is not remembered, so the job's next run sends it.
func (n *Notifier) Close(grace time.Duration) {
	defer n.cancel()
	defer time.AfterFunc(grace, n.cancel).Stop()
	n.active.Wait()
}

// enqueue starts deliver in the background. If the queue is busy, deliver runs next, and replaces any delivery that
// was already waiting.
func (n *Notifier) enqueue(key queueKey, deliver func() error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	next := func() {
		if err := deliver(); err != nil {
			n.logger(key).Error("alert not delivered", zap.Error(err))
		}
	}
	if _, busy := n.waiting[key]; busy {
		n.waiting[key] = next
		return
	}
	n.waiting[key] = nil
	n.active.Go(func() {
		for ; next != nil; next = n.dequeue(key) {
			next()
		}
	})
}

// dequeue returns a queue's waiting delivery. If there is none, it marks the queue idle and returns nil.
func (n *Notifier) dequeue(key queueKey) func() {
	n.mu.Lock()
	defer n.mu.Unlock()
	next := n.waiting[key]
	n.waiting[key] = nil
	if next == nil {
		delete(n.waiting, key)
	}
	return next
}

// superseded reports whether a newer delivery is waiting in the queue.
func (n *Notifier) superseded(key queueKey) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	return n.waiting[key] != nil
}

// sendIfNeeded decides whether a destination needs an alert, sends it, and only then saves the new state. A crash in
// between therefore repeats an alert rather than loses it.
func (n *Notifier) sendIfNeeded(key queueKey, to Destination, decide decision) error {
	unlock, err := n.store.LockAlerts(n.ctx, key.job, key.storedAs())
	if err == nil {
		defer unlock()
	} else if n.ctx.Err() != nil {
		return fmt.Errorf("wait for an earlier alert: %w", err)
	}

	known := n.recall(key)
	event, next := decide(known)
	if event.Kind != "" {
		if err := n.retry(key, func() error { return to.Send(n.ctx, event) }); err != nil {
			return err
		}
		n.logger(key).Info("alert sent", zap.String("event", string(event.Kind)), zap.Int64("run", event.Run))
	}
	next.Revision = known.Revision + 1
	n.mu.Lock()
	n.remembered[key] = next
	n.mu.Unlock()
	stored, err := json.Marshal(next)
	if err == nil {
		err = n.store.SaveAlertMemory(context.WithoutCancel(n.ctx), key.job, key.storedAs(), stored)
	}
	if err != nil && event.Kind != "" {
		n.logger(key).Error("cannot record what was sent", zap.Error(err))
	}
	return nil
}

// recall returns what a destination has been told. What cannot be read counts as untold, since an alert sent twice
// is better than none.
func (n *Notifier) recall(key queueKey) (known memory) {
	stored, err := n.store.AlertMemory(n.ctx, key.job, key.storedAs())
	if stored == nil && key.recipient != "" { // Format 1 has one state for all the recipients.
		stored, err = n.store.AlertMemory(n.ctx, key.job, key.destination)
	}
	if stored != nil {
		err = json.Unmarshal(stored, &known)
	}
	n.mu.Lock()
	defer n.mu.Unlock()
	own, has := n.remembered[key]
	if has && own.Revision > known.Revision && !own.Started.Before(known.Started) {
		return own
	}
	if err != nil {
		n.logger(key).Error("cannot read what was sent before", zap.Error(err))
	}
	return known
}

// retry calls attempt with exponential backoff until it succeeds, fails permanently or runs out of time. It returns
// the error of the last attempt.
func (n *Notifier) retry(key queueKey, attempt func() error) (last error) {
	pauses := backoff.NewExponentialBackOff()
	pauses.MaxInterval = 30 * time.Second
	start := time.Now()
	try := func() (struct{}, error) {
		last = attempt()
		if last == nil {
			return struct{}{}, nil
		}
		if n.failed != nil {
			n.failed(key.destination)
		}
		if time.Since(start) > minRetryTime && n.superseded(key) {
			return struct{}{}, backoff.Permanent(last)
		}
		return struct{}{}, last
	}
	logRetry := func(err error, pause time.Duration) {
		n.logger(key).Warn("delivery failed; trying again",
			zap.Error(err), zap.Duration("in", pause.Round(time.Millisecond)))
	}
	_, _ = backoff.Retry(n.ctx, try,
		backoff.WithBackOff(pauses), backoff.WithMaxElapsedTime(maxRetryTime), backoff.WithNotify(logRetry))
	return last
}

func (n *Notifier) logger(key queueKey) *zap.Logger {
	return n.log.With(zap.String("job", key.job), zap.String("destination", key.storedAs()))
}
