-- A state folder's database at version 1. Never edit: later releases must open it.
CREATE TABLE runs (
    id             INTEGER PRIMARY KEY AUTOINCREMENT,
    job            TEXT    NOT NULL,
    triggered_by   TEXT    NOT NULL,
    dry_run        INTEGER NOT NULL,
    started        INTEGER NOT NULL,
    finished       INTEGER,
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
CREATE TABLE pairs (
    run      INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE,
    position INTEGER NOT NULL,
    detail   TEXT    NOT NULL,
    PRIMARY KEY (run, position)
) STRICT;
CREATE TABLE schedules (
    job      TEXT PRIMARY KEY,
    schedule TEXT    NOT NULL,
    served   INTEGER NOT NULL
) STRICT;
CREATE TABLE alerts (
    job         TEXT NOT NULL,
    destination TEXT NOT NULL,
    memory      TEXT NOT NULL,
    PRIMARY KEY (job, destination)
) STRICT;
INSERT INTO runs VALUES (1, 'orders', 'schedule', 0, 1798767000000, 1798767002500, 'drift', '', 13, 12, 9, 1, 3, 2, 0, 4, 2, 0, 0, 1);
INSERT INTO runs (job, triggered_by, dry_run, started, status) VALUES ('orders', 'catch-up', 1, 1798853400000, 'running');
INSERT INTO pairs VALUES (1, 0, '{"name":"orders","source":"postgres://app@db1/shop#orders","target":"sqlite:copy.db#orders","status":"drift","strategy":"ranges","key":["id"],"counts":{"source":13,"target":12,"equal":9,"changed":1,"missing":3,"extra":2,"duplicate_keys":0},"writes":{"inserted":2,"updated":0,"deleted":0,"rejected":1},"remaining":4,"schema":{"source_only":[],"target_only":[],"types":[{"column":"total","source":"numeric","target":"real"}]},"changed_columns":[{"column":"total","rows":1}],"seconds":2.5,"samples":[{"status":"changed","key":{"id":9007199254740993},"columns":["total"]}],"rejections":[{"key":{"id":7},"reason":"too long for the column"}]}');
INSERT INTO schedules VALUES ('orders', '30 2 * * * Europe/Berlin', 1798853400000);
INSERT INTO alerts VALUES ('orders', 'ops', '{"run":1,"open":"drift","sent":"2027-01-01T01:30:00Z","drifted":["orders"]}');
PRAGMA user_version = 1;
