package trino

import "github.com/reconcile/reconcile/dialects/sqltable"

// sqltable finds these abilities by type assertion, so a changed signature would otherwise turn one off in silence.
var _ interface {
	sqltable.Dialect
	sqltable.ClusterJoiner
	sqltable.PrivilegeChecker
	sqltable.ViewLister
} = dialect{}

func (dialect) Syntax() sqltable.Syntax {
	return sqltable.Syntax{
		Validate:    explainValidate,
		ListSchemas: "SELECT schema_name FROM information_schema.schemata WHERE schema_name <> 'information_schema'",
		MatchKeys:   matchKeys,
		// The limit is low because, at worst, each lookup is a scan in the cluster.
		FindLimit: 20_000,
	}
}
