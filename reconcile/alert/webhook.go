package alert

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// attemptTimeout is how long a destination has to answer.
const attemptTimeout = 10 * time.Second

// Destination is a webhook or a notification service that receives alerts.
type Destination struct {
	Name string
	// Send makes one attempt. Its error shows no secret, and is a
	// [backoff.PermanentError] if trying again cannot help.
	Send func(context.Context, Event) error
}

// Webhook returns a destination that posts each event as JSON. With a secret,
// the header X-Reconcile-Signature holds the body's HMAC-SHA256.
func Webhook(name, address, secret string) Destination {
	return Destination{name, func(ctx context.Context, event Event) error {
		body, err := json.Marshal(event)
		if err != nil {
			return backoff.Permanent(err)
		}
		header := http.Header{"Content-Type": {"application/json"}}
		if secret != "" {
			mac := hmac.New(sha256.New, []byte(secret))
			mac.Write(body)
			header.Set("X-Reconcile-Signature", fmt.Sprintf("sha256=%x", mac.Sum(nil)))
		}
		return sendRequest(ctx, http.MethodPost, address, header, body)
	}}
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
	_ = response.Body.Close()

	code := response.StatusCode
	if code/100 == 2 {
		return nil
	}
	err = fmt.Errorf("the server answered %d %s", code, http.StatusText(code))
	if code/100 == 3 {
		err = fmt.Errorf("%w; redirects are not followed, so give the final address", err)
	}
	if !isRetryable(code) {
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
