package alert

import (
	"context"
	"sync"

	"github.com/cenkalti/backoff/v5"
)

// Destination is a webhook, or one recipient at a notification service.
type Destination struct {
	Name string
	// Recipient is an e-mail address or a chat. Each has its own retries and memory, so that one that fails neither
	// blocks the others nor has them told again.
	Recipient string
	// Send makes one attempt. Its error shows no secret, and is a
	// [backoff.PermanentError] if trying again cannot help.
	Send func(context.Context, Event) error
}

// String returns the name, and the recipient if there is one.
func (d Destination) String() string {
	if d.Recipient == "" {
		return d.Name
	}
	return d.Name + " (" + d.Recipient + ")"
}

// Unusable returns a destination to which every delivery fails with err.
func Unusable(name string, err error) Destination {
	return Destination{Name: name, Send: func(context.Context, Event) error { return backoff.Permanent(err) }}
}

// SendTest tries each destination once, all at the same time, and returns the outcomes in their order.
func SendTest(ctx context.Context, destinations []Destination) []error {
	outcomes := make([]error, len(destinations))
	var sends sync.WaitGroup
	for i, destination := range destinations {
		sends.Go(func() { outcomes[i] = destination.Send(ctx, TestEvent()) })
	}
	sends.Wait()
	return outcomes
}
