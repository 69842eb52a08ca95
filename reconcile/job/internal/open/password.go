package open

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"

	"github.com/reconcile/reconcile/config"
)

const passwordTimeout = 30 * time.Second

// passwordCommand returns a function that runs a command in a folder, and gives what it prints. Its errors hold neither
// that nor the command's arguments and messages, since any of them may be secret.
func passwordCommand(command config.Command, dir string) func(context.Context) (string, error) {
	return func(ctx context.Context) (string, error) {
		ctx, cancel := context.WithTimeoutCause(ctx, passwordTimeout,
			fmt.Errorf("it took more than %s", passwordTimeout))
		defer cancel()
		program := exec.CommandContext(ctx, command[0], command[1:]...)
		program.Dir, program.WaitDelay = dir, time.Second
		printed, err := program.Output()
		if errors.Is(err, exec.ErrWaitDelay) { // It has succeeded, but left an agent behind that holds its output.
			err = nil
		}
		password := strings.TrimRight(string(printed), "\r\n")
		if err == nil && password == "" {
			err = errors.New("it printed nothing")
		}
		if err != nil {
			// The cause is not wrapped, so that it is not taken for a fault of the network.
			return "", fmt.Errorf("password_command: %s: %s; run it by hand to see its messages",
				command[0], cmp.Or(context.Cause(ctx), err).Error())
		}
		return password, nil
	}
}
