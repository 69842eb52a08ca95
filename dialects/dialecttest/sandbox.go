package dialecttest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// janitorScript keeps the last "signal pid" that it is told. When its input
// closes, as it does however its parent ends, it clears up.
const janitorScript = `trap '' INT TERM HUP QUIT
while read -r s p; do signal=$s pid=$p; done
if [ -n "$pid" ] && kill -"$signal" "$pid"; then
	for i in $(seq 50); do kill -0 "$pid" && sleep 0.1; done
fi
rm -rf "$0"`

// sandbox is a temporary folder and the server that runs in it. Neither outlives this process.
type sandbox struct {
	dir string
	// demote runs programs as nobody, for those that refuse root.
	demote  bool
	crash   os.Signal
	janitor *exec.Cmd
	orders  io.WriteCloser
	server  *os.Process
	exited  chan struct{}
}

func isRoot() bool { return os.Geteuid() == 0 }

func newSandbox(refusesRoot bool, crash os.Signal) (*sandbox, error) {
	s, parent := &sandbox{demote: refusesRoot && isRoot(), crash: crash}, ""
	if s.demote {
		parent = "/tmp" // Root's own TMPDIR may be closed to others.
	}
	var err error
	s.dir, err = os.MkdirTemp(parent, "reconcile-test-")
	if err != nil {
		return nil, err
	}
	s.janitor = exec.Command("sh", "-c", janitorScript, s.dir)
	s.orders, err = s.janitor.StdinPipe()
	if err != nil {
		return nil, err
	}
	return s, s.janitor.Start()
}

// command prepares a program, and hands the folder to the user who will run it.
func (s *sandbox) command(line []string) (*exec.Cmd, error) {
	if s.demote {
		if out, err := exec.Command("chown", "-R", "nobody", s.dir).CombinedOutput(); err != nil {
			return nil, fmt.Errorf("chown: %w: %s", err, out)
		}
		line = append([]string{"setpriv", "--reuid=nobody", "--regid=65534", "--clear-groups"}, line...)
	}
	cmd := exec.Command(line[0], line[1:]...)
	// On starting, MariaDB and MySQL delete any server's temporary tables that they find.
	cmd.Dir, cmd.Env = s.dir, append(os.Environ(), "TMPDIR="+s.dir)
	return cmd, nil
}

// start runs a server, and waits until ready succeeds.
func (s *sandbox) start(line []string, ready func(context.Context) error) error {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd, err := s.command(line)
	if err != nil {
		return err
	}
	cmd.Stdout, cmd.Stderr = log, log
	if err := cmd.Start(); err != nil {
		return err
	}
	s.server, s.exited = cmd.Process, make(chan struct{})
	signal, _ := s.crash.(syscall.Signal)
	fmt.Fprintln(s.orders, int(signal), s.server.Pid)
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	defer cancel()
	go func() {
		_ = cmd.Wait() // The log says more than the status does.
		fmt.Fprintln(s.orders)
		cancel()
		close(s.exited)
	}()
	for err = ready(ctx); err != nil && ctx.Err() == nil; err = ready(ctx) {
		time.Sleep(25 * time.Millisecond)
	}
	if err != nil {
		return fmt.Errorf("%s did not start: %w\n%s", line[0], err, s.log())
	}
	return nil
}

func (s *sandbox) log() string {
	text, _ := os.ReadFile(filepath.Join(s.dir, "log"))
	return string(text)
}

// end signals the server, if it runs, and waits for it to exit.
func (s *sandbox) end(signal os.Signal) {
	if s.server != nil {
		_ = s.server.Signal(signal) // Fails only if it has exited.
		<-s.exited
	}
}

func (s *sandbox) close() error {
	s.end(s.crash)
	return errors.Join(s.orders.Close(), s.janitor.Wait())
}
