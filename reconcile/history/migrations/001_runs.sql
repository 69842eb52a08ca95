-- Times are milliseconds since 1970 in UTC.

-- One row a run, with the totals over its pairs. An id is never used again.
CREATE TABLE runs (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    job            TEXT    NOT NULL,
    triggered_by   TEXT    NOT NULL,
    dry_run        INTEGER NOT NULL,
    started        INTEGER NOT NULL,
    finished       INTEGER, -- NULL while running, and if the process died
    status         TEXT    NOT NULL,
    error          TEXT    NOT NULL DEFAULT '',
    source         INTEGER NOT NULL DEFAULT 0,
    target         INTEGER NOT NULL DEFAULT 0,
    equal          INTEGER NOT NULL DEFAULT 0,
    changed        INTEGER NOT NULL DEFAULT 0,
    missing        INTEGER NOT NULL DEFAULT 0,
    extra          INTEGER NOT NULL DEFAULT 0,
    duplicate_keys INTEGER NOT NULL DEFAULT 0,
    remaining      INTEGER NOT NULL DEFAULT 0,
    inserted       INTEGER NOT NULL DEFAULT 0,
    updated        INTEGER NOT NULL DEFAULT 0,
    deleted        INTEGER NOT NULL DEFAULT 0,
    rejected       INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX runs_by_job ON runs (job, id);
CREATE INDEX runs_by_status ON runs (status, job, id);
CREATE INDEX runs_by_age ON runs (started);

-- The detail is a pair's JSON as `reconcile history --run` prints it, which may gain members.
CREATE TABLE pairs (
    run      INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    position INTEGER NOT NULL,
    detail   TEXT    NOT NULL,
    PRIMARY KEY (run, position)
) STRICT;

-- A schedule owes a run for its first time after `served`.
CREATE TABLE schedules (
    job      TEXT PRIMARY KEY,
    schedule TEXT    NOT NULL,
    served   INTEGER NOT NULL
) STRICT;

-- What each destination has been told of each job, as JSON.
CREATE TABLE alerts (
    job         TEXT NOT NULL,
    destination TEXT NOT NULL,
    memory      TEXT NOT NULL,
    PRIMARY KEY (job, destination)
) STRICT;
