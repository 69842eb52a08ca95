package mysql

import "github.com/reconcile/reconcile/dialects/sqltable"

// sqltable finds these abilities by type assertion, so a changed signature would otherwise turn one off in silence.
var _ interface {
	sqltable.ActivityReporter
	sqltable.Dialect
	sqltable.Digester
	sqltable.ListingChecker
	sqltable.PrivilegeChecker
	sqltable.Replica
	sqltable.ViewLister
} = dialect{}

func (d dialect) Syntax() sqltable.Syntax {
	return sqltable.Syntax{
		ListDatabases: listDatabases,
		ListSchemas:   listDatabases,

		MatchKeys:     matchKeys,
		IndexHint:     d.forceIndex,
		CompareTuples: compareTuples,
		Boundaries:    selectBoundaries,
		ExactType:     exactType,
		LooseOffsets:  true,

		RowLock: "FOR UPDATE",
		// MariaDB passes over this comment, and needs none: its timeout can be 0.
		NoWait:       " /*!80001 NOWAIT */",
		TableOptions: " ENGINE=InnoDB DEFAULT CHARSET=utf8mb4",
		ScriptBegin:  writeSettings + ";\nSTART TRANSACTION;\n",
		Atomic:       true,
		// Strict mode refuses the empty value that a lax one leaves in an enum.
		UndoBegin: "SET sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES';\n",
	}
}
