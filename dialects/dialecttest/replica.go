package dialecttest

import (
	"fmt"
	"os/exec"
	"testing"
)

// Standby returns a streaming replica of a private PostgreSQL server. It holds
// the server's databases under their own names.
func (s *Server) Standby(t testing.TB, options ...string) *Server {
	t.Helper()
	program, err := s.Engine.Program("pg_basebackup")
	require(t, err)
	standby, err := launch(s.Engine, func(data string) error {
		backup := exec.Command(program, "--dbname", s.URL, "--pgdata", data, "--write-recovery-conf",
			"--checkpoint=fast", "--no-sync")
		if out, err := backup.CombinedOutput(); err != nil {
			return fmt.Errorf("pg_basebackup: %w: %s", err, out)
		}
		return nil
	}, options)
	require(t, err)
	t.Cleanup(func() { require(t, standby.Close()) })
	return standby
}
