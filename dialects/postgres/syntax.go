package postgres

import "github.com/reconcile/reconcile/dialects/sqltable"

// sqltable finds these abilities by type assertion, so a changed signature would otherwise turn one off in silence.
var _ interface {
	sqltable.ActivityReporter
	sqltable.DefinitionChecker
	sqltable.Dialect
	sqltable.Digester
	sqltable.MultiSchema
	sqltable.Replica
	sqltable.Acknowledger
	sqltable.Versioner
	sqltable.ViewLister
} = dialect{}

func (d dialect) Syntax() sqltable.Syntax {
	return sqltable.Syntax{
		// Without a transaction around each read, a connection pooler can mix up the results of its clients.
		ReadTx: sqltable.ReadTx{
			Begin: "BEGIN ISOLATION LEVEL READ COMMITTED READ ONLY; " + settings + "; " + limitLockWaits(d.lockWait),
			End:   "ROLLBACK",
		},
		ListDatabases: "SELECT datname FROM pg_database WHERE NOT datistemplate AND datname <> 'postgres'",
		ListSchemas:   "SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg_|information_schema$)'",
		ListPartitions: func(schema string) string {
			return "SELECT c.relname" + fromTables + inSchema(schema) +
				" AND c.relispartition AND c.relkind IN ('r', 'p', 'f')"
		},

		Boundaries: selectBoundaries,
		MatchKeys:  matchKeys,
		Pack:       packColumns,

		Override:    " OVERRIDING SYSTEM VALUE",
		RowLock:     "FOR UPDATE",
		NoWait:      " NOWAIT",
		ScriptBegin: "BEGIN;\nSET LOCAL client_encoding = 'UTF8'; " + settings + "; SET CONSTRAINTS ALL DEFERRED;\n",
	}
}
