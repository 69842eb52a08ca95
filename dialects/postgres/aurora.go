package postgres

// An Aurora reader is in recovery, but shares its writer's storage, and refuses the functions that tell how much of the
// log it has replayed. Aurora has functions of its own for the lag.
const (
	isAuroraReader = "pg_is_in_recovery() AND to_regproc('aurora_replica_status') IS NOT NULL"
	auroraLag      = `SELECT max(replica_lag_in_msec) / 1000.0 FROM aurora_replica_status()
		WHERE server_id = aurora_db_instance_identifier()`
)
