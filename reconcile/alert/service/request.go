package service

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// attemptTimeout is how long a destination has to answer.
const attemptTimeout = 10 * time.Second

// refusal is an HTTP answer other than a success.
type refusal struct {
	code int
	// body is the start of the answer. It is not part of the message, since a server may echo the request.
	body []byte
}

func (r refusal) Error() string {
	text := fmt.Sprintf("the server answered %d %s", r.code, http.StatusText(r.code))
	if r.code/100 == 3 {
		text += "; redirects are not followed, so give the final address"
	}
	return text
}

// postJSON posts a message to a service. Its error holds the reason that the service gives for a refusal.
func postJSON[T any](ctx context.Context, address string, message T, secrets ...string) error {
	body, err := json.Marshal(message)
	if err != nil {
		return backoff.Permanent(err)
	}
	err = sendRequest(ctx, http.MethodPost, address, http.Header{"Content-Type": {"application/json"}}, body)
	if refused, ok := errors.AsType[refusal](err); ok && len(refused.body) > 0 && refused.body[0] != '<' {
		reason := errors.New(string(refused.body))
		for _, secret := range append(secrets, address) {
			reason = withoutSecrets(reason, secret)
		}
		return fmt.Errorf("%w: %w", err, reason)
	}
	return err
}

// sendRequest makes one request. It follows no redirect, which would hand the body, the
// signature and the address to another server.
func sendRequest(ctx context.Context, method, address string, header http.Header, body []byte) error {
	request, err := http.NewRequestWithContext(ctx, method, address, bytes.NewReader(body))
	if err != nil {
		return backoff.Permanent(errors.New("the address is not a URL"))
	}
	request.Header, request.Close = header, true
	request.Header.Set("User-Agent", "reconcile")
	client := http.Client{
		Timeout:       attemptTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
	response, err := client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err // The outer error prints the address.
	}
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 == 2 {
		return nil
	}

	const maxReason = 2 << 10
	reason, _ := io.ReadAll(io.LimitReader(response.Body, maxReason))
	err = refusal{response.StatusCode, bytes.TrimSpace(reason)}
	if !isRetryable(response.StatusCode) {
		return backoff.Permanent(err)
	}
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	if seconds > 0 {
		return fmt.Errorf("%w: %w", err, backoff.RetryAfter(min(seconds, 300)))
	}
	return err
}

// isRetryable reports whether a request that got an HTTP status may succeed if it is sent again.
func isRetryable(code int) bool {
	return code >= 500 || code == http.StatusTooManyRequests || code == http.StatusRequestTimeout
}
