package dialecttest

import (
	"fmt"
	"path/filepath"
	"testing"
)

// SkipTransactions restarts a private PostgreSQL server so that its next transaction gets an id, which must be a
// multiple of 32,768. It first freezes every row, as the vacuums of all those transactions would have.
func (s *Server) SkipTransactions(t testing.TB, next uint32, databases ...*DB) {
	t.Helper()
	s.Admin.MustExec("VACUUM FREEZE")
	for _, db := range databases {
		db.Exec("VACUUM FREEZE")
	}
	s.Stop()
	program, err := s.Engine.Program("pg_resetwal")
	require(t, err)
	reset, err := s.box.command([]string{
		program, fmt.Sprint("--next-transaction-id=", next), fmt.Sprint("--oldest-transaction-id=", next),
		filepath.Join(s.box.dir, "data"),
	})
	require(t, err)
	if out, err := reset.CombinedOutput(); err != nil {
		t.Fatalf("pg_resetwal: %v: %s", err, out)
	}
	require(t, s.Restart())
}
