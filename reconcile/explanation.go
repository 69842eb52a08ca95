package reconcile

// Explanation is the plan for a pair, made without comparing any row.
type Explanation struct {
	Name, Source, Target string
	Strategy             Strategy
	// Why gives the reason for the strategy, and Advice what would make the pair faster.
	Why, Advice string
	Key         []string
	Schema      SchemaDiff
	LeftOut     LeftOut
	Replication []Replication
	// Shortcuts lists the settings by which a job could do less than compare every row in one run.
	Shortcuts []string
	// Rows estimates the number of the source's selected rows. Bytes estimates the size of those of both sides, and
	// SentBytes what the servers send if few of them differ. Each is 0 when unknown.
	Rows, Bytes, SentBytes int64
	Warnings               []string
	// Err is why the pair cannot run, such as a missing privilege.
	Err error
}
