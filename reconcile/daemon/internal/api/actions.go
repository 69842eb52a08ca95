package api

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"strings"

	"go.uber.org/zap"

	"github.com/reconcile/reconcile/reconcile/accept"
	"github.com/reconcile/reconcile/reconcile/daemon/access"
	"github.com/reconcile/reconcile/reconcile/wording"
)

// action serves a request that needs the action token.
func action[T any](s *Server, act func(*http.Request) (T, error)) http.HandlerFunc {
	return answer(func(r *http.Request) (none T, _ error) {
		if !s.Guard.MayAct(r) {
			return none, access.ErrNotSignedIn
		}
		return act(r)
	})
}

func (s *Server) logAction(r *http.Request, message string, fields ...zap.Field) {
	s.log.With(zap.String("job", r.PathValue("name")), zap.String("from", r.RemoteAddr)).Info(message, fields...)
}

func (s *Server) runNow(r *http.Request) (done, error) {
	_, j, err := s.Job(r)
	dryRun, badFlag := flagOf(r, "dry_run")
	if err := cmp.Or(err, badFlag); err != nil {
		return done{}, err
	}
	if err := s.Jobs.RunNow(j.Name, dryRun); err != nil {
		return done{}, err
	}
	s.logAction(r, "run requested")
	return done{"Started " + j.Name + "."}, nil
}

type accepted struct {
	done
	accept.Outcome
}

func (s *Server) accept(r *http.Request) (result accepted, _ error) {
	current, j, err := s.Job(r)
	run, badRun := Number(r, "run")
	if err := cmp.Or(err, badRun, needsKeysOrAll(r)); err != nil {
		return result, err
	}
	if err := current.Store.Check(); err != nil {
		return result, fmt.Errorf("state folder: %w", err)
	}
	err = s.ReadDatabases(r, func(ctx context.Context) (err error) {
		result.Outcome, err = accept.Differences(ctx, current, j, accept.Request{
			Selection: selectionOf(r), Run: run, By: "dashboard",
			Reason: r.FormValue("reason"), Until: r.FormValue("until"),
		})
		return err
	})
	if err != nil {
		return result, err
	}
	keys := len(result.Accepted)
	s.logAction(r, "differences accepted", zap.Int("keys", keys))
	first := "Accepted " + wording.Count(int64(keys), "key") + ". That counts from the next run."
	result.Message = strings.Join(append([]string{first}, result.Notes...), "\n")
	return result, nil
}

func (s *Server) withdraw(r *http.Request) (done, error) {
	acceptances, err := s.acceptances(r)
	if err := cmp.Or(needsKeysOrAll(r), err); err != nil {
		return done{}, err
	}
	if err := s.Current().Store.Withdraw(r.Context(), r.PathValue("name"), acceptances); err != nil {
		return done{}, err
	}
	s.logAction(r, "acceptances withdrawn", zap.Int("keys", len(acceptances)))
	return done{"Withdrew " + wording.Count(int64(len(acceptances)), "acceptance") + "."}, nil
}
