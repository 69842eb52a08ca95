package open

import (
	"testing"

	"github.com/reconcile/reconcile/config"
)

func TestAPasswordCommandMayLeaveAnAgentBehind(t *testing.T) {
	password, err := passwordCommand(config.Command{"sh", "-c", "echo secret; sleep 5 &"}, "")(t.Context())
	if password != "secret" || err != nil {
		t.Errorf("got %q, %v", password, err)
	}
}
