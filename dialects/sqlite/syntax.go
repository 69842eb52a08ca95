package sqlite

import (
	"time"

	"github.com/reconcile/reconcile/dialects/sqltable"
)

// sqltable finds these abilities by type assertion, so a changed signature would otherwise turn one off in silence.
var _ interface {
	sqltable.Dialect
	sqltable.Streamer
	sqltable.ViewLister
} = dialect{}

func (dialect) Syntax() sqltable.Syntax {
	return sqltable.Syntax{
		MatchKeys:    matchKeys,
		MatchAnyKind: matchAnyKind,
		OtherKinds:   otherKinds,
		Since:        sinceCondition,
		Spellings: func(from string, c *sqltable.Column) string {
			return "SELECT DISTINCT " + c.Read + " COLLATE BINARY FROM " + from
		},

		Insert:      insert,
		Update:      "UPDATE OR ABORT",
		ScriptBegin: "PRAGMA foreign_keys = ON;\nBEGIN IMMEDIATE;\n",
		// This is the longest sleep of SQLite's own busy handler.
		LockPoll: 100 * time.Millisecond,
	}
}
