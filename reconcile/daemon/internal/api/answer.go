package api

import (
	"encoding/json"
	"errors"
	"net/http"

	"github.com/reconcile/reconcile/reconcile/accept"
	"github.com/reconcile/reconcile/reconcile/daemon/access"
	"github.com/reconcile/reconcile/reconcile/daemon/internal/scheduler"
	"github.com/reconcile/reconcile/reconcile/history"
)

// NotFound is the error for a job, a table or a page that does not exist.
type NotFound string

func (e NotFound) Error() string { return string(e) }

// badRequest is a mistake in what was asked.
type badRequest struct{ error }

// done is the answer to an action.
type done struct {
	Message string `json:"message"`
}

// answer serves what read returns as JSON.
func answer[T any](read func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		content, err := read(r)
		writeJSON(w, content, err)
	}
}

func writeJSON[T any](w http.ResponseWriter, content T, err error) {
	w.Header().Set("Content-Type", "application/json")
	if err != nil {
		w.WriteHeader(StatusOf(err))
		_ = json.NewEncoder(w).Encode(map[string]string{"error": err.Error()})
		return
	}
	_ = json.NewEncoder(w).Encode(content)
}

// StatusOf returns the HTTP status of a request that has failed.
func StatusOf(err error) int {
	switch {
	case errors.Is(err, history.ErrNoRun), errors.As(err, new(NotFound)):
		return http.StatusNotFound
	case errors.As(err, new(badRequest)), errors.As(err, new(accept.RequestError)):
		return http.StatusBadRequest
	case errors.Is(err, access.ErrNotSignedIn), errors.Is(err, access.ErrWrongToken):
		return http.StatusForbidden
	case errors.Is(err, scheduler.ErrBusy):
		return http.StatusConflict
	case errors.Is(err, scheduler.ErrStopping):
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}
